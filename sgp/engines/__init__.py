"""The engines: their recipes, and one folder for each representation other than trees."""
