"""Lists of operators for code that does not yet ask `sgp.trees.operators`."""

from sgp.trees.operators import crossover_named, mutation_named

__all__ = ["crossover_named", "mutation_named"]

GUIDED_CROSSOVERS = ["agx", "lgx", "sdc", "sac", "ssc", "mssc", "klx", "klx_plus"]
GUIDED_MUTATIONS = ["rdo", "lti", "sdm", "sam", "ssm", "mssm"]
CROSSOVER_NAMES = ["subtree", "one_point", "size_fair", *GUIDED_CROSSOVERS, "terms"]
MUTATION_NAMES = ["subtree", "point", "hoist", "shrink", "constant", "size_fair", *GUIDED_MUTATIONS]
MUTATION_NAMES += ["archive", "wrap", "unwrap", "new_term"]
