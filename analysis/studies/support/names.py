"""Parameters of studies that are lists of names."""

from collections.abc import Collection

from pydantic import AfterValidator

from sgp.errors import unknown


def among(kind: str, choices: Collection[str]) -> AfterValidator:
    """Returns a validator that drops repeated names, and refuses any unknown one as an unknown `kind`."""

    def validated(names: list[str]) -> list[str]:
        for name in names:
            if name not in choices:
                raise unknown(kind, name, dict.fromkeys(choices))
        return list(dict.fromkeys(names))

    return AfterValidator(validated)
