"""Queueing rounds, and the process that runs them."""
