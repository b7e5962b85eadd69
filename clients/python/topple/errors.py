"""The errors that the client raises."""

from __future__ import annotations

from typing import Any


class ToppleError(Exception):
    """A failed call. `code` is the daemon's, or `connection` or `timeout` for a failure on this side."""

    def __init__(self, code: str, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message
        self.details = details or {}  # such as `missing_files`


class ConnectionLost(ToppleError):
    """The daemon cannot be reached, or has closed the connection."""

    def __init__(self, message: str) -> None:
        super().__init__("connection", message)


class CallTimeout(ToppleError):
    """No answer came in time. The connection stays usable, and the call may still take effect."""

    def __init__(self, message: str) -> None:
        super().__init__("timeout", message)
