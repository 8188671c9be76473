"""After any failure or kill, the old output or the new is there, whole, and the next run succeeds."""

import os
import random
import resource
import time

from command import CSV, CommandTest, is_sanitized
from injection import IS_FULL, InjectionTest, Job, tree

ROWS = "id,day,name\n" + "".join(f"{i},{i % 3},name {i * 7919 % 100}\n" for i in range(60))
LINES = "".join(f'{{"id": {i}, "tags": ["a", "b{i}"], "day": {i % 2}}}\n' for i in range(20))


def old_parts(folder, ending="", count=3):
    return {f"{folder}/part-{i:05}{ending}": f"old {i}\n" for i in range(count)}


TEXT = Job(
    "job.tdl",
    f"""CREATE t {CSV} FROM 'in.csv' PARTITION 2;
        SELECT name, id * 2 AS twice FROM t INTO u WHERE day = 1;
        COPY t, u hadoopText(@codec='GZ') INTO 'out';""",
    ["out/t", "out/u"],
    {"in.csv": ROWS, **old_parts("out/t"), "out/t/notes/mine.txt": "kept\n"},
)
PARQUET = Job(
    "job.tdl",
    f"CREATE t {CSV} FROM 'in.csv' PARTITION 2; COPY t columnarParquet(@overwrite=TRUE, @codec='ZST') INTO 'out';",
    ["out/t"],
    {"in.csv": ROWS, **old_parts("out/t", ".parquet")},
)
FOLDERS = Job(
    "job.sql",
    "COPY (SELECT id, tags, day FROM 'in.json') TO 'out' (partition_by (day))",
    ["out"],
    {"in.json": LINES, **old_parts("out/day=1", ".snappy.parquet", 2), **old_parts("out/day=7", ".parquet", 1)},
)
SPILL = Job(
    "job.sql",
    """COPY (SELECT a.name, count(*) AS n FROM 'in.csv' a JOIN 'in.csv' b ON a.day = b.id GROUP BY 1
       ORDER BY 2, 1 LIMIT 50) TO 'out.csv'""",
    ["out.csv"],
    {"in.csv": ROWS, "out.csv": "old\n"},
    flags=("--threads", "1", "--spill", "always"),
)
# It reads Parquet that it has written, into folders that were not there.
CHAIN = Job(
    "job.sql",
    "COPY (SELECT * FROM 'in.csv') TO 'a/b/c.parquet'; COPY (SELECT * FROM 'a/b/c.parquet' WHERE id > 9) TO 'd.json'",
    ["a/b/c.parquet", "d.json"],
    {"in.csv": ROWS},
)
JOBS = {
    "text": TEXT,
    "parquet": PARQUET,
    "folders": FOLDERS,
    "spill": SPILL,
    "chain": CHAIN,
    "threads": TEXT._replace(flags=("--threads", "3", "--batch-rows", "16")),
    "workers": PARQUET._replace(flags=("--threads", "1", "--workers", "3")),
    "no swap": FOLDERS._replace(can_swap=False),
}
CAUSES = {
    "io": "cannot .*: (Input/output error|Resource temporarily unavailable)",
    "space": "cannot .*: No space left on device",
    "memory": "[Oo]ut of memory|not enough memory|Cannot allocate memory|cannot start a thread",
}


def some(count, size, seed):
    """All numbers below `count` in a full run."""
    return range(count) if IS_FULL else random.Random(seed).sample(range(count), min(size, count))


class FaultsTest(InjectionTest):
    def jobs(self):
        for name, job in JOBS.items():
            self.begin(job)
            yield name

    def test_each_call_fails_in_turn(self):
        for _ in self.jobs():
            runs = [self.check("space", number, CAUSES["space"]) for number in range(self.count("space"))]
            failed = {run.failed_call for run in runs if run.status != 0}
            self.assertLessEqual({"write", "fsync", "rename", "mkdir", "open"}, failed)

    def test_a_disk_that_stays_full(self):
        for name in self.jobs():
            for number in some(self.count("space"), 4, name):
                self.check("space", number, CAUSES["space"], onward=True)

    def test_a_failing_device(self):
        for name in self.jobs():
            for number in some(self.count("io"), 6, name):
                self.check("io", number, CAUSES["io"])
                self.check("io", number, CAUSES["io"], onward=True)

    def test_each_allocation_fails_in_turn(self):
        # Most are those of starting, which are the same for all jobs of a language.
        starts = {}
        for script in ("job.tdl", "job.sql"):
            self.begin(Job(script, "", [], {}))
            starts[script] = self.count("memory")
            self.fail_allocations(some(starts[script], 20, script))
        for name in self.jobs():
            # The last of an empty script's are those of ending.
            first = starts[self.job.script] * 9 // 10
            self.fail_allocations(first + number for number in some(self.count("memory") - first, 30, name))

    def test_each_buffer_of_a_parquet_writer_fails_in_turn(self):
        for job in (PARQUET, FOLDERS):
            self.begin(job, GALLEY_FAULTS_CALL="posix_memalign")
            self.fail_allocations(range(self.count("memory")))

    def fail_allocations(self, numbers):
        for number in numbers:
            self.check("memory", number, CAUSES["memory"])
            if number % 4 == 0:
                self.check("memory", number, CAUSES["memory"], onward=True)

    def test_a_kill_at_each_call(self):
        for name in self.jobs():
            for number in some(self.count("kill"), 4, name):
                self.check("kill", number)

    def test_a_kill_at_200_random_moments(self):
        for name in self.jobs():
            started = time.perf_counter()
            self.run_well()
            microseconds = int((time.perf_counter() - started) * 1e6)
            self.reset()
            chance, kills = random.Random(name), 0
            # A run that ends before its moment does not count.
            while kills < 200 / len(JOBS):
                kills += self.check("timer", chance.randrange(microseconds)).status != 0

    def test_a_failure_between_two_commits_says_which_is_published(self):
        self.begin(TEXT, GALLEY_FAULTS_CALL="rename")
        run = self.check("io", self.count("io") - 1, CAUSES["io"])
        self.assertIn(f"these are published: {self.folder}/out/t\n", run.messages)

    def test_short_and_interrupted_writes(self):
        for name in self.jobs():
            self.run_well("short")
            self.assertEqual(tree(self.folder), self.new, name)

    def test_bytes_that_are_lost_when_a_file_is_closed(self):
        # Of so many parts, each is closed between writes.
        script = "CREATE t hadoopText() FROM 'in'; ALTER t KEY 0 PARTITION 65; COPY t hadoopText() INTO 'out';"
        job = Job("job.tdl", script, ["out/t"], {"in": "a line\n" * 20_000, **old_parts("out/t")})
        self.begin(job, GALLEY_FAULTS_CALL="close")
        runs = [self.check("space", number, CAUSES["space"]) for number in range(self.count("space"))]
        self.assertRegex("".join(run.messages for run in runs), r"cannot write .*/part-\d+: No space")

    def test_a_power_loss_finds_everything_synced_in_time(self):
        for name in self.jobs():
            calls = [line.split("\t")[1:] for line in self.run_well("trace").messages.splitlines() if "\t" in line]
            disk = Disk()
            for call, path, other in calls:
                self.assertEqual(disk.at_risk(call, path, other), set(), f"{name}: {call} {path} {other}")
                disk.apply(call, path, other)
            self.assertGreater(disk.publications, 0)
            self.assertEqual({path for path in disk.unsynced if is_seen(path)}, set(), name)


def is_seen(path):
    return "/.galley-" not in path and "/tmp/#" not in path


def is_in(path, folder):
    return f"{path}/".startswith(f"{folder}/")


class Disk:
    """Knows the files and folders whose changes a power loss could take back."""

    def __init__(self):
        self.unsynced = set()
        self.publications = 0
        # The folder whose sync makes the last publication durable.
        self.awaited = set()

    def at_risk(self, call, path, other):
        """What must have been synced before this call, and is not."""
        if call == "remove" and not is_seen(path):
            return self.awaited & self.unsynced
        if call not in ("rename", "swap"):
            return set()
        if path.endswith("/.galley-undo"):
            return {own for own in self.unsynced if is_in(own, os.path.dirname(path)) and is_seen(own)}
        if "/.galley-undo/" in other:
            return self.unsynced & {f"{os.path.dirname(other)}/journal"}
        return {own for own in self.unsynced if is_in(own, path)} if is_seen(other) else set()

    def apply(self, call, path, other):
        if call == "sync":
            self.unsynced.discard(path)
        elif call == "write":
            self.unsynced.add(path)
        elif call == "create" and "/.galley-" not in f"/{os.path.basename(path)}":
            self.unsynced.add(os.path.dirname(path))
        elif call in ("rename", "swap"):
            self.unsynced = {other + own.removeprefix(path) if is_in(own, path) else own for own in self.unsynced}
            self.unsynced |= {os.path.dirname(path), os.path.dirname(other)}
            if is_seen(other) or path.endswith("/.galley-undo"):
                self.publications += 1
                self.awaited = {os.path.dirname(other if is_seen(other) else path)}


class RealLimitsTest(CommandTest):
    def test_a_lack_of_address_space_is_an_error(self):
        if is_sanitized():
            self.skipTest("a sanitizer needs all the address space")
        self.write("out.csv", "old\n")
        done = self.galley(
            *("sql", "--threads", "1", "--memory-limit", "64g", "-c"),
            "COPY (SELECT length(repeat('x', 1000000000 + id)) FROM range(2)) TO 'out.csv'",
            status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
        )
        self.assertIn("out of memory", done.stderr)
        self.assertEqual(self.contents(""), {"out.csv": "old\n"})
