"""The record holds a score of which higher is better negated. People are shown it as their own code gave it."""

import json
from typing import NamedTuple

_OF_SCORES = {"error": "score", "least": "highest", "Least": "Highest", "Less is": "Higher is"}


class ScoreDirection(NamedTuple):
    """Whether a run's errors are shown as they are, or as scores of which higher is better."""

    sign: int = 1  # a recorded error times this is what is shown

    @classmethod
    def of(cls, config: str) -> "ScoreDirection":
        """Returns the direction of the run with this config, which is JSON."""
        return cls(-1 if "maximised" in json.loads(config) else 1)

    def worded(self, text: str) -> str:
        """Rewords a text about errors as one about scores, where they are. The text must hold no name of the user's."""
        for word, other in _OF_SCORES.items() if self.sign < 0 else ():
            text = text.replace(word, other)
        return text
