"""What each column is, and how its cells become the core's numbers and back."""
