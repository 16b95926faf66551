"""ε-lexicase selection (La Cava, Spector and Danai 2016)."""

from sgp.selection.methods.lexicase import Lexicase
from sgp.selection.settings import SELECTIONS


@SELECTIONS.register("epsilon_lexicase")
class EpsilonLexicase(Lexicase):
    """Lexicase in which a case keeps all candidates within ε of the least error."""

    settings_read = ("epsilon",)

    def _epsilon(self) -> str | None:
        """Among errors of 0 and 1, ε is less than 1 and changes nothing."""
        return None if self.cases.scoring.counts_misses else self.settings.epsilon
