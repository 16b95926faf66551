"""Differential equations from trajectories: rates by smoothing, and refinement by integration."""
