"""Label Studio as we see it: its API, its labelling configs and its results."""
