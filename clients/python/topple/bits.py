"""Reads the three sections of a `delta` frame, many numbers at a time. docs/delta.md specifies them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

ESCAPE = 4  # the first prefix of the exponential-Golomb part of the code
SPARSE, DENSE = 1, 2


def _unfold(numbers: Integers) -> Integers:
    return (numbers >> 1) ^ -(numbers & 1)


class FrameReader:
    """Raises ValueError, or IndexError, on bytes that break the format."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0
        prefix_size, suffix_size = self.count(), self.count()
        ones = np.flatnonzero(np.unpackbits(np.frombuffer(self.take(prefix_size), np.uint8), bitorder="little"))
        self._prefixes: Integers = np.diff(ones, prepend=-1) - 1
        # Overlapping words, one for each byte, so that any run of bits is one lookup and a shift.
        self._words: Integers = np.ndarray(suffix_size + 1, "<i8", self.take(suffix_size) + bytes(8), strides=(1,))
        self._bit = 0

    def take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise ValueError("it is cut off")
        return self._data[self._at - size : self._at]

    def count(self, below: int = 1 << 32) -> int:
        value = 0
        for shift in range(0, 35, 7):
            byte = self._data[self._at]
            self._at += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        if byte >= 0x80 or value >= below:
            raise ValueError("a count is out of range")
        return value

    def name(self) -> str:
        return self.take(self.count()).decode()

    def finish(self) -> None:
        if self._at < len(self._data) or len(self._prefixes):
            raise ValueError("it has bytes left over")

    def _numbers(self, orders: Integers) -> Integers:
        prefixes, self._prefixes = self._prefixes[: len(orders)], self._prefixes[len(orders) :]
        if len(prefixes) < len(orders):
            raise ValueError("it is cut off")
        extra = np.maximum(prefixes - ESCAPE, 0)
        widths = orders + extra
        ends = np.cumsum(widths) + self._bit
        self._bit = int(ends[-1])
        if widths.max() > 32 or self._bit > 8 * (len(self._words) - 1):
            raise ValueError("a number is too long")
        starts = ends - widths
        suffixes = (self._words[starts >> 3] >> (starts & 7)) & ((1 << widths) - 1)
        numbers: Integers = ((np.minimum(prefixes, ESCAPE) - 1 + (1 << extra)) << orders) + suffixes
        return numbers

    def sequences(self, sizes: Sequence[int]) -> NDArray[np.int32]:
        """Sequences of these sizes, end to end. Their heads are read first, so that one pass decodes all numbers."""
        bases = np.zeros(len(sizes), np.int64)
        coded: list[tuple[int, int, bool, Integers]] = []
        start = 0
        for index, size in enumerate(sizes):
            form = self.count(DENSE + 32) if size else 0
            if form:
                bases[index] = self.count()
            if form >= DENSE:
                coded.append((start, size, True, np.full(size, form - DENSE)))
            elif form == SPARSE and (pairs := self.count(size + 1)):
                coded.append((start, size, False, np.tile((self.count(32), self.count(32)), pairs)))
            start += size

        result = np.repeat(_unfold(bases), sizes)
        if coded:
            numbers = self._numbers(np.concatenate([orders for *_, orders in coded]))
            unfolded = _unfold(numbers & 0xFFFFFFFF)
            at = 0
            for start, size, dense, orders in coded:
                part, end = result[start : start + size], at + len(orders)
                if dense:
                    part += unfolded[at:end]
                else:
                    part[np.cumsum(numbers[at:end:2] + 1) - 1] += _unfold((numbers[at + 1 : end : 2] + 1) & 0xFFFFFFFF)
                at = end
        return result.astype(np.int32)
