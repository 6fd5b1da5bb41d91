"""Finding the triggers of seen types: the SS-VQ-VAE, phrases, calibration and corrections."""
