"""The kinds of model beyond a single expression. Each file registers its own in `MODEL_KINDS`."""
