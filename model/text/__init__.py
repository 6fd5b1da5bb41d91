"""Tokens, windows and what the lexicon knows of a word."""
