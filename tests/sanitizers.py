"""Makes the sanitizers' reports failures of their own, even in a run that was meant to fail or to be killed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from outcomes import Outcome

SUPPRESSIONS = Path(__file__).resolve().with_name("prebuilt_libraries.supp")


def direct_reports_to(folder: Path) -> None:
    common = f"log_path={folder}/report:exitcode=111:allocator_may_return_null=1"
    # The library of forks.py comes before the sanitizer's own.
    os.environ["ASAN_OPTIONS"] = f"{common}:verify_asan_link_order=0"
    os.environ["UBSAN_OPTIONS"] = f"{common}:print_stacktrace=1"
    os.environ["TSAN_OPTIONS"] = f"{common}:suppressions={SUPPRESSIONS}:atexit_sleep_ms=0"


def prepare_for(build: Path) -> None:
    """A sanitizer cannot see that Arrow's own allocator has handed memory from one thread to another."""
    if is_sanitized(build):
        os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    else:
        os.environ.pop("ARROW_DEFAULT_MEMORY_POOL", None)


def is_sanitized(build: Path) -> bool:
    return build.name.startswith("sanitize-")


def reports_in(folder: Path) -> Iterator[Outcome]:
    for path in sorted(folder.iterdir()):
        yield f"sanitizer's {path.name}", path.read_text(errors="replace")[:20_000] or "an empty report"
        path.unlink()
