"""Selection that looks further than the error: at cases, outputs, sizes and subtrees."""
