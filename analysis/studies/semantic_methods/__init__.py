"""Which semantic operators and selection methods beat plain tree GP, at equal evaluations and at equal time?"""

from analysis.studies.semantic_methods.study import SemanticMethods

__all__ = ["SemanticMethods"]
