"""How cells are spelt. The patterns match whole cells, and mean the same to Python and to Arrow."""

import re
import unicodedata

MISSING = ("", "na", "n/a", "n.a.", "nan", "<na>", "null", "?", "-", "--", "–", "—", ".", "\\n")
SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
NOT_FINITE = tuple(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞", "nan"))
NO_NUMBER = frozenset((*MISSING, *SPREADSHEET_ERRORS, *NOT_FINITE, "none", "missing", "nat"))
NO_CATEGORY = frozenset((*MISSING, *SPREADSHEET_ERRORS))
TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}

SIGN = "[-+−]?"
BLANK_GROUPING = " \u00a0\u202f\u2009'’"
OTHER_MARK = {".": ",", ",": "."}


def number(mark: str) -> str:
    """Returns the pattern of a number with this decimal mark. The other mark or a blank may group its thousands."""
    grouped = f"[1-9][0-9]{{0,2}}(?:[{OTHER_MARK[mark]}{BLANK_GROUPING}][0-9]{{3}})+"
    return f"{SIGN}(?:(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE]{SIGN}[0-9]+|[dD][-+][0-9]+)?"


def ambiguous(mark: str) -> str:
    """Returns the pattern of a number such as 1,234, whose mark could be decimal or group thousands."""
    return f"{SIGN}[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}"


NUMBER = f"{number('.')}|{number(',')}"
MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE_OR_TIME = (
    "(?:[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}:[0-9]{2}"
    f"|[0-9]{{1,2}}[-. ]+{MONTH}[-., ]+[0-9]{{2}}|{MONTH}[-. ]+[0-9]{{1,2}}).*"
)
# 12%, $5, (3.5), <0.1, 5 kg: one-hot encoding these would lose the quantity.
DECORATED_NUMBER = f"[-+−(<>=~≤≥'$€£¥ ]*(?:[A-Z]{{3}} |R[$] ?)?{SIGN}[.,]?[0-9].*"
# <=50K, 18-25, 65+, (0, 5], 1st, 2-door: these name a range or a rank, and no one number.
BAND = (
    r"[<>≤≥].*|.*[0-9][^0-9]*\+.*|.*[0-9][^0-9]*(?:[^0-9eE][-–—]| to )[^0-9]*[0-9].*|.*[0-9][-–—].+"
    r"|.*[0-9].* (?:or|and) [a-z]+|\(.*, .*[\])]|[0-9]+(?:st|nd|rd|th)\b.*"
)


def tidy(text: str) -> str:
    """A name or category without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def folded(text: str) -> str:
    """A name or category without the letter case and the like that vary between copies of a table."""
    return tidy(unicodedata.normalize("NFKC", text).casefold()).removeprefix("# ")


def plain(value: float) -> str:
    """A number's one spelling: 2.0 is 2."""
    return repr(value + 0.0).removesuffix(".0")


def canonical(text: str) -> str:
    """A label without the ways in which one word or one number may be spelt."""
    is_plain = re.fullmatch(r"-?[0-9]{1,15}([.][0-9]+)?", text) and not re.match("0[0-9]", text)
    return plain(float(text)) if is_plain else folded(text).rstrip(".")


def is_number(cell: str) -> bool:
    """Whether the cell is a number, with either decimal mark."""
    return re.fullmatch(NUMBER, cell) is not None


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a truth value."""
    return is_number(cell) or cell.lower() in TRUTH


def is_word(cell: str) -> bool:
    """Whether the cell is neither a value nor a way to write a missing one."""
    return not is_value(cell) and cell.lower() not in NO_NUMBER
