"""Tree operators that look at what programs compute: backpropagation, filters and semantic initialisation."""
