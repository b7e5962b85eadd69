"""Finds the files that a scene file names, since the daemon never opens a path for a client."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

# Scanning instead of parsing leaves the verdict on a malformed file, with its line and column, to the daemon.
STRING = r'"(?:[^"\\]|\\.)*"'
TOKEN = re.compile(rf'//[^\n]*|/\*.*?\*/|"(file|uri)"\s*:\s*({STRING})|{STRING}', re.DOTALL)
WANTED = (".obj", ".stl", ".gltf", ".glb", ".bin")


def _text(data: bytes) -> str:
    if data.startswith(b"glTF"):
        data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
    if b"\0" not in data[:4]:
        return data.decode("utf-8", "replace")
    return data.decode("utf-16-be" if data[0] in (0, 0xFE) else "utf-16-le", "replace")


def _references(data: bytes) -> Iterator[str]:
    for key, literal in TOKEN.findall(_text(data)):
        try:
            name = json.loads(literal) if key else ""
        except ValueError:
            continue
        if name.lower().endswith(WANTED):
            yield unquote(name) if key == "uri" else name


def gather_files(path: Path) -> dict[str, bytes]:
    """The file under its own name, and each mesh and buffer that it names and that exists, under the name used."""
    files = {path.name: path.read_bytes()}
    unread = [path.name]
    while unread:
        owner = unread.pop()
        for reference in _references(files[owner]):
            name = posixpath.join(posixpath.dirname(owner.replace("\\", "/")), reference)
            source = path.parent / name.replace("\\", "/")
            if name not in files and source.is_file():
                files[name] = source.read_bytes()
                if owner == path.name and name.lower().endswith((".gltf", ".glb")):
                    unread.append(name)
    return files
