"""What a project's annotations and decisions mean. Nothing here reads or writes anything."""
