"""Makes any operator try again when a child is invalid."""

from collections.abc import Callable

import numpy as np

from sgp.programs.forest import Forest


def retrying(
    operator: Callable[..., Forest], is_valid: Callable[[Forest], np.ndarray], attempts: int
) -> Callable[..., Forest]:
    """Returns the operator with so many attempts, after which a child is its parent. With 0, invalid ones stand."""

    def vary(parents: Forest, *donors: Forest) -> Forest:
        children = operator(parents, *donors)
        failed = np.flatnonzero(~is_valid(children))
        for _ in range(attempts - 1):
            if len(failed):
                again = operator(parents.take(failed), *(each.take(failed) for each in donors))
                children.put(failed, again)
                failed = failed[~is_valid(again)]
        children.put(failed, parents.take(failed))
        return children

    return vary if attempts else operator
