"""TAG3P: genetic programming with tree-adjoining grammars (Hoai and McKay)."""
