"""The page of settings."""

from pathlib import Path

from islands.config.groups import GROUPS, choices_of, shapes
from islands.config.reference import page
from islands.config.schema import described


def test_the_page_is_what_make_docs_would_write():
    assert (Path(__file__).parents[2] / "docs" / "settings.md").read_text() == page() + "\n"


def test_the_page_has_every_key_that_can_be_typed():
    written = page()
    assert [key for key in shapes() if not key.endswith(".name") and f"| `{key}` |" not in written] == []


def test_every_setting_says_what_it_means():
    kinds = [kind for group in [*GROUPS, ""] for kind in choices_of(group).values()]
    assert [(kind.__name__, field.name) for kind in kinds for field in described(kind) if not field.meaning] == []
