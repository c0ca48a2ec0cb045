"""Packs the build, the benchmarks and the libraries that they need, for a machine that has only a driver."""

import hashlib
import re
import shlex
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Iterable, Optional

from workers import Failure

LIMIT_BYTES = 45_000_000
BUILD_FOLDERS = ("bin", "lib", "share", "demo", "tests/bin", "tests/lib")
# Every Linux machine has these, in versions that suit each other and its driver.
SYSTEM_LIBRARIES = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s))\.so")
# NVIDIA's driver loads these, though a machine with no display may lack them.
DRIVER_LIBRARIES = ("libEGL.so.1", "libXext.so.6")

WITH_SCRIPT = """#!/bin/sh
# Runs a command in the unpacked tree, with its libraries: ./with build/bin/vklap doctor
set -eu
tree=${{TMPDIR:-/tmp}}/vklap-pack-$(id -u)
mkdir -p -m 700 "$tree"
[ -O "$tree" ] || {{ echo "$tree belongs to someone else" >&2; exit 1; }}
if [ ! -e "$tree/{digest}" ]; then
    rm -rf "$tree/build" "$tree/bench" "$tree/libraries" "$tree/layer" "$tree"/*.unpacked
    tar -x -z -f "$(dirname "$0")/tree.tar.gz" -C "$tree" --no-same-owner
    touch "$tree/{digest}"
fi
cd "$tree"
LD_LIBRARY_PATH=$tree/libraries:$tree/build/lib${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}} exec "$@"
"""
BENCH_SCRIPT = """#!/bin/sh
# Takes the arguments of ./dev bench.
exec "$(dirname "$0")/with" python3 bench/bench --build build --deps . {options} "$@"
"""


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def is_elf(path: Path) -> bool:
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.suffix != ".a")


def needed_libraries(programs: Iterable[Path], build: Path) -> dict[str, Path]:
    installed = dict(re.findall(r"(\S+) \(.*64.*\) => (\S+)", output_of("/sbin/ldconfig", "-p")))
    found = {name: Path(installed[name]) for name in DRIVER_LIBRARIES if name in installed}
    for program in [*filter(is_elf, programs), *found.values()]:
        for name, path in re.findall(r"(\S+) => (/\S+)", output_of("ldd", str(program))):
            if not SYSTEM_LIBRARIES.match(name) and not Path(path).is_relative_to(build):
                found.setdefault(name, Path(path))
    return found


def add_file(tar: tarfile.TarFile, name: str, path: Path) -> None:
    if name.startswith("build/") and not path.is_symlink() and is_elf(path):  # debug information would be most of the pack
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["objcopy", "--strip-debug", path, f"{scratch}/stripped"], check=True)
            tar.add(f"{scratch}/stripped", name)
    else:
        tar.add(path if name.startswith("build/") else path.resolve(), name)


def write_script(path: Path, text: str) -> None:
    path.write_text(text)
    path.chmod(0o755)


def write(folder: Path, build: Path, deps: Path, layer: Optional[tuple[str, Path]],
          layer_variables: list[tuple[str, str]]) -> None:
    files = {f"build/{path.relative_to(build)}": path for name in BUILD_FOLDERS for path in files_in(build / name)}
    files |= {f"libraries/{path.name}": path for path in files_in(deps / "llama/lib")}
    options = [word for name, value in layer_variables for word in ("--layer-variable", f"{name}={value}")]
    if layer:
        files |= {f"layer/{path.relative_to(layer[1])}": path for path in files_in(layer[1])}
        options += ["--layer", f"{layer[0]}=layer"]
    files |= {f"libraries/{name}": path for name, path in needed_libraries(files.values(), build).items()}
    here = Path(__file__).parent
    files |= {f"bench/{path.name}": path for path in [here / "bench", *here.glob("*.py"), *here.glob("*.cu")]}

    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / "tree.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        for name, path in files.items():
            add_file(tar, name, path)
    packed = archive.read_bytes()
    write_script(folder / "with", WITH_SCRIPT.format(digest=f"{hashlib.sha256(packed).hexdigest()[:16]}.unpacked"))
    write_script(folder / "bench", BENCH_SCRIPT.format(options=shlex.join(options)))
    if len(packed) > LIMIT_BYTES:
        raise Failure(f"{archive} takes {len(packed) / 1e6:.0f} MB; build with -DCMAKE_BUILD_TYPE=Release")
    print(f"{folder}: {len(packed) / 1e6:.0f} MB. Run {folder}/bench, or {folder}/with build/tests/bin/PROGRAM.")
