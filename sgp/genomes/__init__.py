"""What a representation must provide, and the map from its genomes to programs."""
