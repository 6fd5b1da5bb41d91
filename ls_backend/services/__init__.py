"""What the backend does, step by step: each joins the domain to Label Studio and the store."""
