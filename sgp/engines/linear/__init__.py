"""Genomes that are lists of instructions."""
