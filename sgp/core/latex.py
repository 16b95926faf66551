"""Escapes users' text for LaTeX."""

import re

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\, these would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
    }
)


def latex_text(text: str) -> str:
    """Returns LaTeX that prints the text as it is, with a space for each unprintable character."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"([-,])(?=\1)", r"\1{}", printable.translate(_LATEX))  # -- and ,, are ligatures
