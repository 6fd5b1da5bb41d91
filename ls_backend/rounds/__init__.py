"""A round: read, train, evaluate, score, publish."""
