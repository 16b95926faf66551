"""The engine of every genome that is not a tree, and what a representation gives it."""
