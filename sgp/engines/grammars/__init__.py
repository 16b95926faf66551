"""Grammars, and the engines whose genomes are read through one."""
