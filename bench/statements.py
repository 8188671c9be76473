"""Shows what ten times the statements of a script cost, for scripts of many kinds over tiny inputs.

    statements.py --galley build/galley [--statements 1000] [--only REGEX]

The times are processor seconds of whole runs, less those of an empty script. The files are in memory, as ext4 itself
takes longer for each new file after thousands were removed.
"""

from __future__ import annotations

import argparse
import re
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

FACTOR = 10

READ = "CREATE t0 csv() FROM 'in.csv';"
VIEW = "CREATE TEMPORARY VIEW t0 USING csv OPTIONS (path 'in.csv');"


@dataclass
class Kind:
    """In `each`, `#` stands for the number of the statement and `%` for the one before. In `last` it is the last."""

    each: str
    first: str = READ
    last: str = ""
    command: str = "run"
    flags: tuple[str, ...] = ()
    # The share of the statements that it gets, where they are slow or the length of a plan is limited.
    share: float = 1

    def script(self, count: int) -> str:
        lines = [self.each.replace("#", str(n)).replace("%", str(n - 1)) for n in range(1, count + 1)]
        return "\n".join([self.first, *lines, self.last.replace("#", str(count))])


KINDS = {
    "LET": Kind("LET $v# = $v% + 1;", first="LET $v0 = 0;", share=10),
    "IF and LOOP": Kind("LOOP $i IN [1, 2] BEGIN IF $i > # THEN RAISE INFO 'x'; END; END;", share=10),
    "traced": Kind("LET $v = #;", first="OPTIONS @batch_verbose = TRUE;", share=10),
    "functions": Kind("CREATE FUNCTION f#(@x) AS RETURN $x + #; LET $v = f#(1);"),
    "procedures": Kind("CREATE PROCEDURE p#() AS BEGIN LET $v = #; END; CALL p#();", share=10),
    "SELECTs side by side": Kind("SELECT a + # AS a FROM t0 INTO t#;", last="COPY t# csv() INTO 'out';"),
    "SELECTs in a chain": Kind("SELECT a + 1 AS a, b FROM t% INTO t#;", last="COPY t# csv() INTO 'out';", share=0.1),
    "WHEREs in a chain": Kind("SELECT * FROM t% INTO t# WHERE a > -#;", last="COPY t# csv() INTO 'out';", share=0.1),
    "both in a chain": Kind(
        "SELECT a, b || '' AS b FROM t% INTO t# WHERE a > -#;", last="COPY t# csv() INTO 'out';", share=0.09
    ),
    "a chain with subqueries": Kind("SELECT a + 1 AS a FROM t% INTO t#; LET $v = SELECT a FROM t#;", share=0.1),
    "a union": Kind(
        "SELECT a + # AS a FROM t0 INTO u#;", last="SELECT * FROM UNION u * INTO whole; COPY whole csv() INTO 'out';"
    ),
    "warnings": Kind("SELECT c# FROM t0 INTO t#;"),
    "subqueries": Kind("SELECT a + # AS a FROM t0 INTO t#; LET $v = SELECT a FROM t#;"),
    "ANALYZE": Kind("ANALYZE t0 KEY a + #;"),
    "CREATE and COPY": Kind("CREATE t# csv() FROM 'in.csv'; COPY t# csv() INTO 'out';", share=0.3),
    "CREATE of Parquet": Kind("CREATE p# parquet() FROM 'in.parquet'; SELECT * FROM p# INTO t# WHERE a > #;"),
    "CREATE AS": Kind("CREATE t# AS SELECT a + # AS a FROM t0;"),
    "on a cluster": Kind("LET $v = #;", flags=("--workers", "3"), share=10),
    "SQL: constants": Kind("SELECT #;", first="", command="sql"),
    "SQL: queries": Kind("SELECT sum(a + #) FROM t0;", first=VIEW, command="sql"),
    "SQL: Parquet": Kind("CREATE VIEW v# USING parquet OPTIONS (path 'in.parquet');", first="", command="sql"),
    "SQL: views side by side": Kind("CREATE VIEW t# AS SELECT a + # AS a FROM t0;", first=VIEW, command="sql"),
    "SQL: views in a chain": Kind(
        "CREATE VIEW t# AS SELECT a + 1 AS a FROM t%;", VIEW, "SELECT * FROM t#;", command="sql", share=0.02
    ),
    "SQL: COPY": Kind("COPY (SELECT a + # FROM t0) TO 'out.csv';", first=VIEW, command="sql", share=0.3),
}


def seconds(galley: Path, kind: Kind, count: int, folder: Path) -> float:
    (folder / "script").write_text(kind.script(count))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [galley, kind.command, "script", *kind.flags], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(done.stderr[-1000:])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galley", type=Path, default=Path("build/galley"))
    parser.add_argument("--statements", type=int, default=1000)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    galley = options.galley.resolve()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        folder = Path(name)
        (folder / "in.csv").write_text("a,b\n1,x\n2,y\n")
        subprocess.run([galley, "sql", "-c", "COPY (SELECT * FROM 'in.csv') TO 'in.parquet'"], cwd=folder, check=True)
        start_up = min(seconds(galley, Kind("", first=""), 0, folder) for _ in range(5))
        for title, kind in KINDS.items():
            if not re.search(options.only, title):
                continue
            count = int(options.statements * kind.share)
            few = min(seconds(galley, kind, count, folder) for _ in range(3)) - start_up
            many = seconds(galley, kind, count * FACTOR, folder) - start_up
            print(f"{title:26}{count:7}{few:8.3f} s{count * FACTOR:8}{many:8.3f} s{many / few:7.1f} times", flush=True)


if __name__ == "__main__":
    main()
