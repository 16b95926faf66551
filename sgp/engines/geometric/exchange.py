"""Fetches the ancestry that an island lacks of its immigrants, and no other record.

The island asks a source for records by id. The answer also names some of their further ancestors, so that a long
line takes few rounds: the island asks next for those of them that it neither holds nor has asked anyone for.
"""

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.geometric.ancestry import FIRST, ID, NOBODY, SECOND, Ancestry
from sgp.programs.forest import Forest

_FIRST_PREVIEW = 64
_PREVIEW_GROWTH = 4


def supply(ancestry: Ancestry, request: Arrays) -> Arrays:
    """Returns the records that a request names, and the ids of some of their further ancestors."""
    known, records = ancestry.places(), ancestry.records
    queue = [known[wanted] for wanted in request["ids"].tolist()]
    places, seen = np.array(queue), {NOBODY, *queue}
    for place in queue:
        if len(queue) >= len(places) + request["preview"]:
            break
        for parent in records[place, FIRST : SECOND + 1].tolist():
            if parent not in seen:
                seen.add(parent)
                queue.append(parent)
    parents, contents = records[places, FIRST : SECOND + 1], ancestry.contents(places).compact()
    return {
        "ids": request["ids"],
        "parents": np.where(parents == NOBODY, NOBODY, records[parents, ID]),
        "sizes": contents.sizes,
        "words": contents.words,
        "preview": records[queue[len(places) :], ID],
    }


class AncestryFetch:
    """The rounds of requests for one epoch's immigrants. The records enter the ancestry when the last has come."""

    def __init__(self, ancestry: Ancestry) -> None:
        self._ancestry, self._asked, self._preview = ancestry, {NOBODY}, _FIRST_PREVIEW
        self._supplies: list[Arrays] = []

    def requests(self, ids: dict[int, np.ndarray]) -> dict[int, Arrays]:
        """Returns a request to each source for those of its ids that the ancestry lacks."""
        known, requests = self._ancestry.places(), {}
        for source, offered in ids.items():
            lacking = [each for each in np.unique(offered).tolist() if each not in known and each not in self._asked]
            if lacking:
                self._asked.update(lacking)
                requests[source] = {"ids": np.array(lacking), "preview": np.array(self._preview)}
        self._preview *= _PREVIEW_GROWTH
        return requests

    def receive(self, supplies: dict[int, Arrays]) -> dict[int, Arrays]:
        """Takes the answers to the last requests, and returns any further requests."""
        self._supplies += supplies.values()
        named = {source: np.append(arrays["parents"], arrays["preview"]) for source, arrays in supplies.items()}
        if not (requests := self.requests(named)):
            self._enter()
        return requests

    def _enter(self) -> None:
        ids, parents, sizes, words = (
            np.concatenate([arrays[name] for arrays in self._supplies]) for name in ("ids", "parents", "sizes", "words")
        )
        order, known, first = np.argsort(ids, kind="stable"), self._ancestry.places(), len(self._ancestry)
        new = {NOBODY: NOBODY, **{each: first + at for at, each in enumerate(ids[order].tolist())}}
        places = np.array([new[each] if each in new else known[each] for each in parents[order].ravel().tolist()])
        self._ancestry.add(places.reshape(-1, 2), Forest.packed(words, sizes).take(order), ids[order])
        self._supplies, self._ancestry.received = [], len(ids)
