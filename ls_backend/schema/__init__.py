"""Changes to a project's types, carried out in Label Studio through a journal that can undo
them."""
