"""The rows of a text file or a sheet, as trimmed cells, before anything is known of the table in them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgp.tables.source import TableSource

ROW_TYPE = pa.list_(pa.string())


@dataclass
class RawRows:
    """The rows that are not blank."""

    blocks: list[pa.ListArray]
    numbers: np.ndarray
    """Where the user finds each: its line in a text file, its row in a sheet."""
    lengths: np.ndarray
    reaches: np.ndarray
    """The lengths without empty cells at the end."""
    blank_numbers: np.ndarray
    delimiter: str | None

    @classmethod
    def gather(
        cls, source: TableSource, numbered_blocks: Iterable[tuple[pa.ListArray, np.ndarray]], delimiter: str | None
    ) -> "RawRows":
        """Collects blocks of rows, each with its row numbers.

        A table that is too large is refused as soon as that shows.
        """
        blocks, measures, count = [], [np.empty((3, 0), np.int64)], 0
        for block, numbers in numbered_blocks:
            cells = pc.utf8_trim_whitespace(block.flatten())
            offsets = block.offsets.to_numpy()
            filled = np.concatenate([[0], np.flatnonzero(pc.binary_length(cells).to_numpy()) + 1])
            reaches = filled[np.searchsorted(filled, offsets[1:], side="right") - 1] - offsets[:-1]
            kept = reaches > 0
            count += int(kept.sum())
            source.check_size(count, int(reaches.max(initial=0)))
            trimmed = pa.ListArray.from_arrays(block.offsets, cells)
            blocks.append(trimmed if kept.all() else trimmed.filter(kept))
            measures.append(np.stack([numbers, np.diff(offsets), reaches]))
        numbers, lengths, reaches = np.concatenate(measures, axis=1)
        kept = reaches > 0
        return cls(blocks, numbers[kept], lengths[kept], reaches[kept], numbers[~kept], delimiter)

    def __len__(self) -> int:
        return len(self.numbers)

    def cells(self, start: int, stop: int) -> list[list[str]]:
        """Returns those rows as lists of strings."""
        return pa.chunked_array(self.blocks, ROW_TYPE)[start:stop].to_pylist()

    def take_columns(self, start: int, stop: int, width: int) -> list[pa.ChunkedArray]:
        """Turns rows of at least `width` cells into columns, giving up each block as it goes to save memory."""
        chunks: list[list[pa.Array]] = [[] for _ in range(width)]
        while self.blocks:
            whole = self.blocks.pop(0)
            block = whole[max(start, 0) : max(stop, 0)]
            start, stop = start - len(whole), stop - len(whole)
            first_cells = block.offsets.to_numpy()[:-1]
            for index, column in enumerate(chunks):
                column.append(block.values.take(first_cells + index))
        return [pa.chunked_array(column, pa.string()) for column in chunks]
