"""Corpus documents in the formats that other tools read."""
