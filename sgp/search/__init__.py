"""One island's search: its population, its evaluator, and the strategies and stages that recipes combine."""
