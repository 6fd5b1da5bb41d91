"""Corpus documents as tasks of a Label Studio project, with their labels as annotations."""
