"""From texts to the vectors and cues that the components read."""
