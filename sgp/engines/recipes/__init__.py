"""One file for each engine or family of engines. A recipe in any file here is found by its name."""
