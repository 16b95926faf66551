"""The selection methods. Each file is named after its method, so that a run imports no other."""
