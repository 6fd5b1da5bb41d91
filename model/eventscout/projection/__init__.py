"""Annotation expansion (Fürstenau and Lapata, EACL 2009): one label turns into many."""
