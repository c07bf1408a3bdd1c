"""Per-attribute differences, row distances and neighbour search."""
