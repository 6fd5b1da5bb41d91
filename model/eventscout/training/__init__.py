"""From labelled texts and a pool to a detector."""
