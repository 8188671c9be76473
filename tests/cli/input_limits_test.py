"""Input that is past a stated limit is refused with its place and its cause."""

import bz2
import gzip
import zlib

import duckdb
from command import CommandTest

MIB = 1 << 20


class InputLimitsTest(CommandTest):
    def refusal(self, name, content=None):
        if content is not None:
            self.write(name, content)
        return self.galley("sql", "-c", f"SELECT * FROM '{name}'", status=1).stderr

    def test_record_size(self):
        starts = {
            "a.csv": b"a\n1\n",
            "b.csv": b'a,b\n1,2\n3,"',
            "a.jsonl": b'{"a":1}\n\n{"a":"',
            "a.json": b'[\n\n{"a":"',
        }
        for name, start in starts.items():
            with self.subTest(name):
                self.write(name, start)
                with (self.folder / name).open("r+b") as file:
                    file.truncate(4096 * MIB)
                self.assertIn(f"{name}:3: error: a record is longer than 64 MiB", self.refusal(name))

    def test_columns(self):
        self.assertIn(
            "a.csv:2: error: a record has more than 1048576 fields", self.refusal("a.csv", "a,b\n" + "1," * MIB)
        )
        keys = ",".join(f'"k{n}":1' for n in range(4097))
        self.assertIn("a.json have more than 4096 different keys", self.refusal("a.json", f"{{{keys}}}"))

    def test_nesting_of_json(self):
        message = self.refusal("a.jsonl", '{"a":1}\n' + '{"a":' * MIB + "1" + "}" * MIB)
        self.assertIn("a.jsonl:2: error: the JSON is nested more than 1000 deep", message)

    def test_expansion_of_text(self):
        member = b"a\n" * (2 * MIB)
        for name, packed in {"a.csv.gz": gzip.compress(member), "a.csv.bz2": bz2.compress(b"\n" * MIB)}.items():
            with self.subTest(name):
                self.assertRegex(self.refusal(name, packed * 1000), f"{name}: .* more than 1000 times their size")
        self.write("a.csv.deflate", zlib.compress(member))
        counted = self.galley("sql", "--format", "csv", "-c", "SELECT count(*) FROM 'a.csv.deflate'")
        self.assertEqual(counted.stdout.split()[1], str(2 * MIB - 1))

    def test_expansion_of_a_parquet_page(self):
        duckdb.sql(f"COPY (SELECT repeat('x', {129 * MIB}) AS s) TO '{self.folder}/a.parquet' (COMPRESSION zstd)")
        self.assertRegex(self.refusal("a.parquet"), "a.parquet.* more than 1000 times their size")
