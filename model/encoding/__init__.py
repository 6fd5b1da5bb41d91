"""From texts to the vectors that the network reads."""
