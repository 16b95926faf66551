"""Down-sampled lexicase selection."""

from sgp.selection.methods.epsilon_lexicase import EpsilonLexicase
from sgp.selection.settings import SELECTIONS


@SELECTIONS.register("downsampled_lexicase")
class DownsampledLexicase(EpsilonLexicase):
    """ε-lexicase on a new sample of the cases in each generation."""

    case_share = 0.1
