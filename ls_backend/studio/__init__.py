"""All HTTP calls: to Label Studio, to the hosts of texts, and from a command to the backend."""
