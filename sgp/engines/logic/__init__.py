"""Sets of clauses, after REGAL."""
