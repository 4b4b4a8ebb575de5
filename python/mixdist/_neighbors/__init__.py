"""What is built on neighbour search."""
