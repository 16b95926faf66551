"""Who breeds and who survives. Each selection is a file in `methods`, and the other modules are what they share."""
