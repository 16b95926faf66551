"""Programs: their types and primitives, the shared graph, its evaluators, and models with their exports."""
