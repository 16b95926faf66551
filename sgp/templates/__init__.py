"""The search within a template: its genomes, the fitting of their constants, and the choice of a model."""
