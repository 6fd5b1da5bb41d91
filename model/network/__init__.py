"""The SS-VQ-VAE, its losses, and the head that joins tokens into phrases."""
