"""Holds back Ctrl-C, or a notebook's interrupt, while a message is half sent or half taken in."""

from __future__ import annotations

# The public `signal.signal` wraps this one in conversions that cost as much as a call to the daemon.
import _signal  # type: ignore[import]
import threading
from collections.abc import Callable
from typing import Any


class HeldInterrupts:
    """In a `with` block, an interrupt waits for the block's end. A second one calls `give_up` and acts at once."""

    def __init__(self, give_up: Callable[[], None]) -> None:
        self._give_up = give_up
        self._handler: Any = None
        self._held: tuple[Any, ...] | None = None

    def _hold(self, *interrupt: Any) -> None:
        if self._held is None:
            self._held = interrupt
            return
        self._held = None
        self._give_up()
        self._handler(*interrupt)

    def __enter__(self) -> None:
        # Only the main thread is ever interrupted, and only through a handler in Python.
        if threading.current_thread() is threading.main_thread() and callable(_signal.getsignal(_signal.SIGINT)):
            self._handler = _signal.getsignal(_signal.SIGINT)
            _signal.signal(_signal.SIGINT, self._hold)

    def __exit__(self, *_: object) -> None:
        if self._handler is None:
            return
        _signal.signal(_signal.SIGINT, self._handler)
        if self._held is not None:
            self._handler(*self._held)
