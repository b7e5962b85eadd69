"""Reads the three sections of a `delta` frame, many numbers at a time. docs/delta.md specifies them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.uint32]
Integers = NDArray[np.int32]

ESCAPE = 4  # the first prefix of the exponential-Golomb part of the code
SPARSE, DENSE = 1, 2
ONE = np.uint32(1)


def _unfold(numbers: Numbers) -> Integers:
    unfolded: Integers = ((numbers >> ONE) ^ -(numbers & ONE)).view(np.int32)
    return unfolded


def _add_pairs(result: Integers, pairs: Numbers, sequences: list[tuple[int, int, int]]) -> None:
    """Adds the pairs of all sparse sequences, each of which is given as its start, its end and its count of pairs."""
    starts, ends, counts = np.array(sequences).T
    places = pairs[::2].astype(np.int64)
    places += 1
    places.cumsum(out=places)
    lasts = counts.cumsum() - 1
    starts[1:] -= places[lasts[:-1]]
    places += (starts - 1).repeat(counts)
    if (places[lasts] >= ends).any():
        raise ValueError("a gap runs past its sequence")
    result[places] += _unfold(pairs[1::2] + ONE)


class FrameReader:
    """Raises ValueError, or IndexError, on bytes that break the format."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0
        prefix_size, suffix_size = self.count(), self.count()
        bits = np.unpackbits(np.frombuffer(b"\x80" + self.take(prefix_size), np.uint8), bitorder="little")
        ones = bits.view(bool).nonzero()[0].astype(np.uint32)
        self._prefixes: Numbers = ones[1:] - ones[:-1] - ONE
        # Overlapping words, one for each byte, so that any run of bits is one lookup and a shift.
        padded = self.take(suffix_size) + bytes(8)
        self._words: NDArray[np.int64] = np.ndarray(suffix_size + 1, "<i8", padded, strides=(1,)).copy()
        self._bit = 0

    def take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise ValueError("it is cut off")
        return self._data[self._at - size : self._at]

    def count(self, below: int = 1 << 32) -> int:
        value = self._data[self._at]
        if value < 0x80 and value < below:
            self._at += 1
            return value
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

    def _numbers(self, order_bytes: bytes) -> Numbers:
        """The low 32 bits of a number for each of those orders."""
        orders = np.frombuffer(order_bytes, np.uint8).astype(np.uint32)
        numbers, self._prefixes = self._prefixes[: len(orders)], self._prefixes[len(orders) :]
        if len(numbers) < len(orders):
            raise ValueError("it is cut off")
        escaped = (numbers > ESCAPE).nonzero()[0]
        extra = numbers[escaped] - ESCAPE
        numbers[escaped] = ESCAPE - 1 + (ONE << extra)
        numbers <<= orders
        widths = orders
        widths[escaped] += extra
        starts = np.empty(len(widths) + 1, np.int64)
        starts[0], starts[1:] = self._bit, widths
        starts.cumsum(out=starts)
        starts, self._bit = starts[:-1], int(starts[-1])
        if widths.max() > 32 or self._bit > 8 * (len(self._words) - 1):
            raise ValueError("a number is too long")
        suffixes = self._words.take(starts >> 3)
        starts &= 7
        suffixes >>= starts
        numbers += suffixes.astype(np.uint32) & ((ONE << widths) - ONE)
        return numbers

    def sequences(self, total: int, spans: Iterable[tuple[int, int]]) -> Integers:
        """That many integers, with a sequence from each start to each end. One pass decodes all their numbers."""
        result = np.zeros(total, np.int32)
        orders = bytearray()
        dense: list[tuple[int, int, int]] = []
        sparse: list[tuple[int, int, int]] = []
        pair_spans: list[slice] = []
        count = self.count
        for start, end in spans:
            if start == end or not (form := count(DENSE + 32)):
                continue
            if base := count():
                result[start:end] = (base >> 1) ^ -(base & 1)
            if form >= DENSE:
                dense.append((start, end, len(orders)))
                orders += bytes((form - DENSE,)) * (end - start)
            elif pairs := count(end - start + 1):
                sparse.append((start, end, pairs))
                pair_spans.append(slice(len(orders), len(orders) + 2 * pairs))
                orders += bytes((count(32), count(32))) * pairs
        if not orders:
            return result
        numbers = self._numbers(bytes(orders))
        if sparse:
            _add_pairs(result, np.concatenate([numbers[span] for span in pair_spans]), sparse)
        if dense:
            unfolded = _unfold(numbers)
            for start, end, first in dense:
                result[start:end] += unfolded[first : first + end - start]
        return result
