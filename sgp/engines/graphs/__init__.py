"""Genomes that are graphs: of data flow in Cartesian GP, and of control flow in PADO."""
