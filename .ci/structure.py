#!/usr/bin/env python3
"""Checks that the product keeps the structure that docs/architecture.md describes. Run it in the project's root."""

import graphlib
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# Each side's folders, from the top. A folder may include those after it, and any side may include common/.
ORDER = {
    "analysis": "cli api render diff report timeline names",
    "layer": "loader collect submit roofs self_check record waits measure kernels objects core",
    "common": "settings naming spirv capture/write capture/read capture/format base",
}
CAPTURE_WRITER, ITS_USER_IN_THE_LAYER = "common/capture/write", "layer/collect"
MAX_FILES_IN_A_FOLDER = 25

FOLDERS = [f"{side}/{folder}" for side, folders in ORDER.items() for folder in folders.split()]
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)
STRUCT = re.compile(r"\b(?:struct|union)\s+(\w+)\s*\{")
FUNCTION = re.compile(r"^(?!static\b)\w[\w\s*]*?\b(\w+)\((?:[^(){};]|\([^()]*\))*\) \{", re.MULTILINE)
ATTRIBUTE = re.compile(r"(?:__attribute__\(\((?:[^()]|\([^()]*\))*\)\)|_Noreturn)\s*")
COMMENT_OR_STRING = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)

Sources = dict[Path, str]


def folder_of(file: Path) -> str | None:
    return next((folder for folder in FOLDERS if file.is_relative_to(folder)), None)


def includes(sources: Sources) -> Iterator[tuple[Path, Path]]:
    """Each file of the product, with each file of the product that it includes."""
    for file, text in sources.items():
        roots = [file.parent, Path(file.parts[0]), *map(Path, ORDER), Path("analysis/api/include")]
        for name in INCLUDE.findall(text):
            candidates = ((root / name).resolve() for root in roots)
            found = next((path for path in candidates if path.is_file()), None)
            if found and found.is_relative_to(Path.cwd()):
                yield file, found.relative_to(Path.cwd())


def wrong_includes(sources: Sources) -> Iterator[str]:
    for file, header in includes(sources):
        upper, lower = folder_of(file), folder_of(header)
        if not upper:
            continue  # Its whole folder is reported.
        if not lower or header.parts[0] not in (file.parts[0], "common"):
            yield f"{file}: includes {header}, which is out of its reach"
        elif FOLDERS.index(lower) < FOLDERS.index(upper):
            yield f"{file}: includes {header}, but {lower} stands above {upper}"
        elif lower == CAPTURE_WRITER and file.parts[0] == "layer" and upper != ITS_USER_IN_THE_LAYER:
            yield f"{file}: includes {header}, but only {ITS_USER_IN_THE_LAYER} writes to the capture"


def cycles(sources: Sources) -> Iterator[str]:
    """A module is a .c file with the header of the same name."""
    uses: dict[str, list[str]] = {}
    for file, header in includes(sources):
        if file.with_suffix("") != header.with_suffix(""):
            uses.setdefault(str(file.with_suffix("")), []).append(str(header.with_suffix("")))
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield "includes form a cycle: " + " > ".join(cycle)
            uses[cycle[0]] = [module for module in uses[cycle[0]] if module != cycle[1]]


def repeated_names(sources: Sources) -> Iterator[str]:
    """Static functions may share a name. Structs and external functions may not, even in different binaries."""
    places: dict[str, list[str]] = {}
    for file, text in sources.items():
        code = ATTRIBUTE.sub("", COMMENT_OR_STRING.sub(" ", text))
        for kind, pattern in (("struct", STRUCT), ("function", FUNCTION)):
            for name in pattern.findall(code):
                places.setdefault(f"{kind} {name}", []).append(str(file))
    for name, files in places.items():
        if len(files) > 1:
            yield f"{name} is defined in " + " and in ".join(files)


def faults(files: list[Path]) -> Iterator[str]:
    sources = {file: file.read_text() for file in files if file.parts[0] in ORDER and file.suffix in (".c", ".h")}
    for folder in sorted({file.parent for file in sources if not folder_of(file)}):
        yield f"{folder}: holds sources, but has no place in the order of folders in .ci/structure.py"
    for folder, count in Counter(file.parent for file in files).items():
        if count > MAX_FILES_IN_A_FOLDER:
            yield f"{folder}: holds {count} files, and {MAX_FILES_IN_A_FOLDER} is the most"
    yield from wrong_includes(sources)
    yield from cycles(sources)
    yield from repeated_names(sources)


def main() -> int:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split("\0")
    found = list(faults([Path(name) for name in names if Path(name).is_file()]))
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
