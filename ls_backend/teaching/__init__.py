"""What annotations and verdicts teach."""
