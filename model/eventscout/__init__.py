"""Event extraction that learns from a schema and from annotators.

`data` holds documents, schemas and metrics, and `features` turns texts into vectors. On those stand
the components (`triggers`, `induction`, `roles` and `projection`), which a `Pipeline` runs in turn.
"""
