"""Developmental genomes: each is a set of instructions for growing its program."""
