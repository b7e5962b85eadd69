"""Checks that no C type name is defined twice, so that a search for one finds one thing."""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from pathlib import Path

from check_includes import PARTS, ROOT

ATTRIBUTE = re.compile(r" __attribute__\(\(.*\)\)")
DEFINITION = re.compile(
    r"\b(?:struct|union|enum) (\w+) \{"  # a tag with a body
    r"|^\} (\w+);"  # the name after a body
    r"|^typedef (?!(?:struct|union|enum) \w+ (?:\{|\w+;))[^;{]*?\b(\w+)(?:\([^;]*\))?;",  # an alias or a function type
    re.MULTILINE,
)


def main() -> int:
    homes: dict[str, set[Path]] = defaultdict(set)
    for part in PARTS:
        for file in (ROOT / part).rglob("*.[ch]"):
            for names in DEFINITION.findall(ATTRIBUTE.sub("", file.read_text())):
                homes["".join(names)].add(file.relative_to(ROOT))
    repeated = {name: files for name, files in homes.items() if len(files) > 1}
    for name, files in sorted(repeated.items()):
        print(f"{name} is defined in {' and '.join(sorted(map(str, files)))}")
    return 1 if repeated else 0


if __name__ == "__main__":
    sys.exit(main())
