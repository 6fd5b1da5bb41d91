"""Label Studio's results and its export files."""
