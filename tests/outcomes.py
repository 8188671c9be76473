"""How all runners of tests report."""

from __future__ import annotations

from collections.abc import Iterable

# A test's name, and why it failed if it did.
Outcome = tuple[str, str | None]


def report(outcomes: Iterable[Outcome]) -> int:
    """Prints each failure as it comes, and then the counts. Gives the exit code."""
    passed = failed = 0
    for name, why in outcomes:
        if why:
            print(f"FAIL {name}: {why}", flush=True)
        passed += why is None
        failed += why is not None
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0
