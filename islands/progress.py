"""What the user sees while runs go on: a live display on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from islands.execution.worker import Progress

_LINE_SECONDS = 5.0
_SHOWN_ISLANDS = 8
_SHOWN_FAILURES = 20
_SHOWN_LINES = 40


def duration(seconds: float) -> str:
    """Formats seconds as H:MM:SS."""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


class Display:
    """Prints a command's messages and progress. A quiet display prints only failures."""

    def __init__(self, is_quiet: bool = False) -> None:
        self._is_quiet = is_quiet
        self.has_updates = False  # whether any run has reported yet
        self._live: Any = None
        self._failures = 0
        self._tracebacks: set[str] = set()

    def say(self, line: str) -> None:
        """Prints a line, unless the display is quiet."""
        if not self._is_quiet:
            print(line, flush=True)

    def say_some(self, lines: list[str]) -> None:
        """Prints the first lines of a list that may be long, and how many more there are."""
        for line in lines[:_SHOWN_LINES]:
            self.say(line)
        if len(lines) > _SHOWN_LINES:
            self.say(f"... and {len(lines) - _SHOWN_LINES:,} more")

    def fail(self, message: str) -> None:
        """Reports a failed run. Lines after the first are a traceback, and each distinct one is shown only once."""
        line, *details = message.splitlines()
        self._failures += 1
        if self._failures <= _SHOWN_FAILURES:
            more = " Further failures are only counted; `sgp status` lists them." * (self._failures == _SHOWN_FAILURES)
            frames = "".join(details[:-1])
            print(line + more, *details * (frames not in self._tracebacks), sep="\n", file=sys.stderr, flush=True)
            self._tracebacks.add(frames)

    @contextmanager
    def showing(self, runs: int) -> Iterator[None]:
        """Shows the progress of so many runs, as `update` reports it, for the duration of the block."""
        self._runs, self._first = runs, (time.monotonic(), 0)
        self._next_line_at, self._has_begun = 0.0, False
        if self._is_quiet or not sys.stdout.isatty():
            yield
            return
        from rich.live import Live  # only a terminal pays for importing rich

        with Live("Starting", transient=True) as self._live:
            try:
                yield
            finally:
                self._live = None

    def update(self, finished: int, failed: int, running: Progress | None) -> None:
        """Shows how many runs have finished and failed, and the progress of one that is running."""
        now, done, self.has_updates = time.monotonic(), finished + failed, True
        if done and not self._has_begun:  # the pace is measured from here, without the start-up
            self._first, self._has_begun = (now, done), True
        lines = [self._sweep_line(done, failed, now)] if self._runs > 1 else []
        if running:
            speed = running.evaluations / max(running.seconds, 1e-9)
            best = running.reading.sign * min(running.best_errors)
            lines.append(
                f"generation {running.generation}  {running.reading.worded('best error')} {best:.6g}  "
                f"{running.evaluations:,} evaluations  {speed:,.0f} a second  {duration(running.seconds)}"
            )
        if self._live:
            self._draw(lines, done, running)
        elif lines and now >= self._next_line_at:
            self.say(" | ".join(lines[: 1 if done else 2]))
            self._next_line_at = now + _LINE_SECONDS

    def _sweep_line(self, done: int, failed: int, now: float) -> str:
        line = f"{done:,} of {self._runs:,} runs" + (f", {failed:,} failed" if failed else "")
        if done > self._first[1]:
            line += f", {duration((self._runs - done) * (now - self._first[0]) / (done - self._first[1]))} left"
        return line

    def _draw(self, lines: list[str], done: int, running: Progress | None) -> None:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        if self._runs == 1 and running and len(running.best_errors) > 1:
            shown = [running.reading.sign * error for error in running.best_errors[:_SHOWN_ISLANDS]]
            lines = lines + [f"  island {island}  {error:.6g}" for island, error in enumerate(shown)]
        bars: list[Any] = [ProgressBar(self._runs, done, width=60), Text()] if self._runs > 1 else []
        self._live.update(Group(*bars, *map(Text, lines)))
