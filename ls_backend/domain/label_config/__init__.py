"""Reading and editing a project's labelling config."""
