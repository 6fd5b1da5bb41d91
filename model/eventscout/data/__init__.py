"""Documents, schemas, file formats and metrics. Nothing here imports PyTorch."""
