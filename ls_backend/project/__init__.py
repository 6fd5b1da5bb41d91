"""One project as we hold it: its tasks, its files and its locks."""
