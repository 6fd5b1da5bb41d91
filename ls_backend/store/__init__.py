"""All that we keep: the database, and the files in the model folder."""
