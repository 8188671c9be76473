"""Each way of installing Galley gives a program that works with nothing from the checkout."""

import os
import re
import shutil
import subprocess
import tarfile
import unittest

from command import PROJECT, CommandTest, is_sanitized

TRANSFORM = """
CREATE TRANSFORM squares() FROM ANY INTO Columnar VALUE (n) BEGIN
    LOOP $i IN RANGE[1, 3] BEGIN YIELD $i, COLUMNAR_MAKE(['n'], ARR_MAKE($i * $i)); END; RETURN;
END;
ALTER dual squares() INTO t; $all = SELECT n FROM t;
RAISE INFO $all || ' ' || DT_TZ('Europe/Berlin', 1709210096);
"""


@unittest.skipUnless(os.environ.get("GALLEY_FULL"), "only ./dev test --full makes the packages")
@unittest.skipIf(is_sanitized(), "they hold the optimized program")
class PackagesTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        subprocess.run([PROJECT / "dev", "package"], capture_output=True, check=True)

    def succeed(self, *command, **options):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def assert_works(self, prefix):
        def galley(*arguments, **options):
            return self.succeed(
                prefix / "bin/galley", *arguments, env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loads"}, **options
            )

        shutil.copytree(PROJECT / "examples", self.folder / "examples", ignore=shutil.ignore_patterns("out"))
        self.assertIn("kept 96 in 46 H3 cells", galley("run", "examples/ingest.tdl"))
        self.write_script(TRANSFORM)
        self.assertEqual(
            galley("run", "job.tdl", "--jit", "always"), "[1, 4, 9] 2024-02-29T13:34:56+01:00[Europe/Berlin]\n"
        )
        self.assertIn(
            "SELECT", galley("translate", "--from", "impala", "--to", "spark", input="SELECT nvl(a, 1) FROM t;")
        )
        loaded = set(
            re.findall("calling init: (.*)", "".join(path.read_text() for path in self.folder.glob("loads.*")))
        )
        self.assertTrue(any("libgalley_llvm" in path for path in loaded))
        others = {os.path.basename(path) for path in loaded if not path.startswith(str(prefix))}
        self.assertEqual(
            {name for name in others if not re.match(r"ld-linux|lib(c|m|dl|rt|pthread|resolv|util)\.so", name)}, set()
        )
        self.assertEqual(
            [path for name in ("java", "*gcc", "*g++", "clang*") for path in prefix.glob(f"bin/{name}")], []
        )
        self.assertTrue((prefix / "lib/cmake/Galley/GalleyConfig.cmake").exists())

    def test_the_archive(self):
        [archive] = PROJECT.glob("build/packages/*.tar.gz")
        with tarfile.open(archive) as tar:
            tar.extractall(self.folder / "a folder", filter="data")
        self.assert_works(next((self.folder / "a folder").iterdir()))

    def test_the_conda_package(self):
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
        channels = ["--channel", (PROJECT / "build/packages/channel").as_uri(), "--channel", "conda-forge"]
        cache = {"CONDA_PKGS_DIRS": str(self.folder / "cache")}
        self.succeed(
            conda, "create", "--yes", "--prefix", self.folder / "env", *channels, "galley", env=os.environ | cache
        )
        self.assert_works(self.folder / "env")

    def test_a_clone(self):
        self.succeed("git", "clone", PROJECT.as_uri(), "clone")
        (self.folder / "clone/.env").symlink_to(PROJECT / ".env")
        self.succeed("clone/dev", "install", "prefix")
        shutil.rmtree(self.folder / "clone")
        self.assert_works(self.folder / "prefix")
