"""A small computer algebra for finished formulas. It knows the sign of each part over the inputs' box."""
