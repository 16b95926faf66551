"""Refuses Windows, which lacks the file locks that the record and the kernel cache rest on."""

import sys
from typing import Any


def require_file_locks() -> None:
    """Raises ImportError without `fcntl`. If nothing catches it, Python prints its one line without a traceback."""
    try:
        import fcntl  # noqa: F401
    except ImportError:
        refusal = ImportError("sgp does not run on Windows itself; use WSL")
        usual_hook = sys.excepthook

        def hook(kind: Any, error: BaseException, traceback: Any) -> None:
            if error is refusal:
                print(refusal, file=sys.stderr)
            else:
                usual_hook(kind, error, traceback)

        sys.excepthook = hook
        raise refusal from None
