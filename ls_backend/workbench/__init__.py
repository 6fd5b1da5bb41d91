"""The page on which a lead reviews clusters, grows the schema and watches the model learn."""
