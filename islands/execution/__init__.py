"""Executes a plan of runs, inline or on Ray actors, with one writer of the record."""
