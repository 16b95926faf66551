"""The built-in problems. Each module registers its settings classes with `PROBLEMS`, and needs no other entry."""
