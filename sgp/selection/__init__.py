"""Selection: by one key such as the error, or by cases, outputs, sizes and subtrees."""
