"""Genomes that are recipes: each is run to grow its program."""
