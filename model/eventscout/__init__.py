"""The learning: text and spans in; spans, clusters and rankings out."""
