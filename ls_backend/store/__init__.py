"""What only we know: rounds, clusters, promotions with their undo, and jobs."""
