"""Label Studio and the backend together on loopback, with a project ready to label."""
