"""The files that users have, read as corpus documents."""
