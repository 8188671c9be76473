"""Makes a conda channel with Galley's package, and an archive that needs no conda.

package.py BUILD_FOLDER ENVIRONMENT OUTPUT_FOLDER
"""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

from runtime import DATA, add_notices, install, install_with_runtime, packages_with

PLATFORM = "linux-64"
# Any later version of these will do.
STABLE = {"libgcc", "libstdcxx", "tzdata", "ca-certificates", "libsqlite", "libzlib"}


def pack(archive: Path, mode: str, members: dict[str, Path]) -> None:
    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, mode, compresslevel=5) as tar:  # type: ignore[call-overload]
        for name, path in members.items():
            tar.add(path, name, filter=anonymous)


def requirements_of(build: Path, environment: Path) -> list[str]:
    """What Galley itself loads. C++ libraries keep their binary interface only within a minor version."""
    dynamic = subprocess.run(
        ["x86_64-conda-linux-gnu-readelf", "-d", build / "galley"], capture_output=True, text=True, check=True
    ).stdout
    names = re.findall(r"NEEDED.*\[(.+)\]", dynamic)
    requirements = ["__glibc >=2.34"]
    for package in packages_with(environment, [*(f"lib/{name}" for name in names), *DATA]):
        # Amazon's changes with every release.
        series = package.version if package.name == "aws-sdk-cpp" else ".".join(package.version.split(".")[:2]) + ".*"
        requirements.append(f"{package.name} >={package.version}" + ("" if package.name in STABLE else f",{series}"))
    return requirements


def make_channel(build: Path, environment: Path, channel: Path, version: str, stage: Path) -> Path:
    install(build, stage, "lib")
    add_notices(environment, stage)
    files = sorted(str(path.relative_to(stage)) for path in stage.rglob("*") if path.is_file())
    index = {
        "name": "galley",
        "version": version,
        "build": "0",
        "build_number": 0,
        "subdir": PLATFORM,
        "license": "Apache-2.0",
        "depends": requirements_of(build, environment),
        "timestamp": time.time_ns() // 1_000_000,
    }
    paths = [{"_path": name, "path_type": "hardlink", **digests_of(stage / name, "size_in_bytes")} for name in files]
    (stage / "info").mkdir()
    (stage / "info/index.json").write_text(json.dumps(index, indent=1))
    (stage / "info/paths.json").write_text(json.dumps({"paths": paths, "paths_version": 1}, indent=1))
    (stage / "info/files").write_text("".join(f"{name}\n" for name in files))
    package = channel / PLATFORM / f"galley-{version}-0.tar.bz2"
    pack(
        package, "w:bz2", {name: stage / name for name in ("info/index.json", "info/paths.json", "info/files", *files)}
    )

    for platform, packages in ((PLATFORM, {package.name: index | digests_of(package, "size")}), ("noarch", {})):
        (channel / platform).mkdir(exist_ok=True)
        listing = {"info": {"subdir": platform}, "packages": packages, "repodata_version": 1}
        (channel / platform / "repodata.json").write_text(json.dumps(listing, indent=1))
    return package


def digests_of(path: Path, size_key: str) -> dict[str, str | int]:
    return {"sha256": hashlib.sha256(path.read_bytes()).hexdigest(), size_key: path.stat().st_size}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("build", "environment", "output"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    version = subprocess.check_output([options.build / "galley", "--version"], text=True).split()[1]
    with tempfile.TemporaryDirectory() as scratch:
        print(make_channel(options.build, options.environment, options.output / "channel", version, Path(scratch, "a")))
        install_with_runtime(options.build, options.environment, Path(scratch, "b"))
        archive = options.output / f"galley-{version}-linux-x86_64.tar.gz"
        pack(archive, "w:gz", {f"galley-{version}": Path(scratch, "b")})
        print(archive)


if __name__ == "__main__":
    main()
