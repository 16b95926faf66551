"""What the recipes `gsgp` and `sshc` share."""

from typing import ClassVar

from sgp.problems.capabilities import BEYOND_GRAPHS, Capability, Needs
from sgp.search.migration import Migration
from sgp.search.recipe import Recipe
from sgp.search.search import Search
from sgp.semantic.settings import GeometricSettings


class GeometricRecipe(GeometricSettings, Recipe):
    """An engine whose individuals are records of an ancestry, with their outputs."""

    size_settings: ClassVar[tuple[str, ...]] = ("initial_depth", "random_depth", "degree")
    problem_needs: ClassVar[Needs] = Needs(
        Capability.TARGET_OUTPUTS, BEYOND_GRAPHS | Capability.FLOAT32, remedy="engine=tree"
    )

    def build_migration(self, search: Search) -> Migration:
        from sgp.engines.geometric.migration import AncestryMigration

        return AncestryMigration(search)
