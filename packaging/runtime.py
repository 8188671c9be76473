"""Installs Galley with the libraries that it loads, so that the folder can be moved and needs no conda.

runtime.py BUILD_FOLDER ENVIRONMENT PREFIX
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# Each library finds these from its own place, or is told by Galley.
DATA = ("share/zoneinfo/tzdata.zi", "share/zoneinfo/leapseconds", "ssl/cacert.pem")


@dataclass(frozen=True)
class Package:
    """One that conda has installed."""

    name: str
    version: str
    license: str
    unpacked: Path


def packages_with(environment: Path, files: Iterable[str]) -> list[Package]:
    wanted = set(files)
    records = (json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json")))
    return [
        Package(record["name"], record["version"], record.get("license", ""), Path(record["extracted_package_dir"]))
        for record in records
        if wanted.intersection(record["files"])
    ]


def libraries_of(binary: Path, environment: Path) -> set[str]:
    """The names in the environment's lib/. The rest belong to the C library, which is each machine's own."""
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
    paths = (Path(path) for path in re.findall(r"=> (/.+) \(0x", listing))
    return {path.name for path in paths if path.parent.resolve() == (environment / "lib").resolve()}


def set_search_path(binary: Path, path: str) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".cmake") as script:
        print('file(RPATH_SET FILE "${binary}" NEW_RPATH "${path}")', file=script, flush=True)
        subprocess.run(
            ["cmake", f"-Dbinary={binary}", f"-Dpath={path}", "-P", script.name], capture_output=True, check=True
        )


def install(build: Path, prefix: Path, libraries: str) -> None:
    """`libraries` is the folder, from the prefix, where the libraries will be."""
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], stdout=subprocess.DEVNULL, check=True)
    set_search_path(prefix / "bin/galley", f"$ORIGIN/../{libraries}:$ORIGIN/../lib/galley")
    # In a bundle for Spark they are in lib/ beside it.
    for name in ("libgalley.so", "libgalley_llvm.so"):
        set_search_path(prefix / "lib/galley" / name, f"$ORIGIN/lib:$ORIGIN:$ORIGIN/../../{libraries}")


def install_with_runtime(build: Path, environment: Path, prefix: Path) -> None:
    install(build, prefix, "lib/galley/lib")
    files = [*(f"lib/{name}" for name in libraries_of(build / "galley", environment)), *DATA]
    for name in files:
        copy = prefix / "lib/galley" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        # A running Galley may have the old one mapped.
        copy.unlink(missing_ok=True)
        shutil.copy(environment / name, copy)
    add_notices(environment, prefix, files)


def add_notices(environment: Path, prefix: Path, files: Iterable[str] = ()) -> None:
    """For those files of the environment, and for LLVM, which is linked into libgalley_llvm.so."""
    notices = prefix / "share/doc/galley/libraries"
    notices.mkdir(parents=True, exist_ok=True)
    packages = packages_with(environment, [*files, "lib/libLLVMCore.a"])
    lines = (f"{package.name} {package.version}: {package.license}\n" for package in packages)
    (notices / "README").write_text("lib/galley holds parts of these packages of conda-forge.\n\n" + "".join(lines))
    for package in packages:
        if (package.unpacked / "info/licenses").is_dir():
            shutil.copytree(package.unpacked / "info/licenses", notices / package.name, dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("build", "environment", "prefix"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    install_with_runtime(options.build, options.environment, options.prefix.absolute())


if __name__ == "__main__":
    main()
