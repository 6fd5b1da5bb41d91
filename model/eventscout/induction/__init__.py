"""From unseen codes to ranked, named clusters."""
