"""Changes to a project's types, made in Label Studio through a journal that can undo them."""
