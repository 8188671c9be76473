"""What /proc tells of processes that a test has started through others."""

from pathlib import Path


def state_and_parent(process):
    try:
        state, parent, *_ = Path(f"/proc/{process}/stat").read_text(errors="replace").rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return "X", 0
    return state, int(parent)


def has_ended(process):
    return state_and_parent(process)[0] in "XZ"


def children_of(process):
    """The living ones. A JVM that took the place of Spark's shell script never collects that script's children."""
    everyone = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return [other for other in everyone if state_and_parent(other)[1] == process and not has_ended(other)]


def mapped_files(process):
    mappings = (line.split(maxsplit=5) for line in Path(f"/proc/{process}/maps").read_text().splitlines())
    return {Path(fields[5]) for fields in mappings if fields[-1].startswith("/")}
