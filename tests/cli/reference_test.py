"""The registry has all that TDL's reference pages name, and the manual says what the registry does."""

import re

from command import PROJECT, CommandTest


def table_rows(page):
    """Each row of each table, as a dictionary by the table's headings."""
    text = (PROJECT / "tests/reference" / page).read_text(encoding="utf-8")
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        headings, _, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)] for line in table.splitlines())
        yield from (dict(zip(headings, row, strict=False)) for row in rows)


def names_in(cell):
    return set(re.findall(r'`"?(\w+)', cell))


def named_under(heading, *pages):
    return {name: row for page in pages for row in table_rows(page) for name in names_in(row.get(heading, ""))}


class ReferenceTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.galley("docs", "docs")
        self.page = self.contents("docs")["library.md"]
        self.sections = {part.split("\n")[0]: part for part in self.page.split("\n## ")}

    def entries(self, section):
        return {part.split("\n")[0]: part for part in self.sections[section].split("\n### ")[1:]}

    def test_every_function_is_there(self):
        wanted = set(named_under("function", "LIBRARY.md", "SPATIAL.md"))
        keyed_math = set(re.findall(r"`([A-Z]+)`", self.entries("Transforms and operations")["keyedMath"]))
        known = set(re.findall(r"^\| `(\w+)\(", self.page, re.MULTILINE))
        self.assertGreater(len(wanted), 100)
        self.assertEqual(wanted - known - keyed_math, set())
        self.assertEqual(known - wanted, set())

    def test_every_operation_is_there_with_its_parameters(self):
        known = self.entries("Transforms and operations")
        wanted = named_under("name", "LIBRARY.md") | named_under("transform", "SPATIAL.md")
        spatial = (PROJECT / "tests/reference/SPATIAL.md").read_text(encoding="utf-8")
        called = set(re.findall(r"^CALL (\w+)\(", spatial, re.MULTILINE))
        additions = {name for name, text in known.items() if "Only Galley has it" in text}
        self.assertEqual(set(known) - additions, set(wanted) | called)
        for name, row in wanted.items():
            parameters = row.get("parameters", "") + row.get("parameters and list", "")
            if parameters.startswith("as "):
                parameters = wanted[names_in(parameters).pop()]["parameters"]
            for parameter in re.findall(r"`([a-z]\w+)`", parameters):
                self.assertIn(f"`@{re.sub('_(R|NAME)$', '_NAME', parameter)}`", known[name], name)
            if "use" in row:
                uses = {"T": "In ALTER,", "O": "In CALL[.,]", "T, O": "In ALTER or CALL"}
                self.assertRegex(known[name], uses[row["use"].split(" [")[0]])

    def test_every_adapter_is_there(self):
        wanted = {
            (name, way)
            for row in table_rows("STORAGE.md")
            for name in names_in(row.get("adapter", ""))
            for way in row["way"].split(", ")
        }
        known = {(name, way) for way in ("in", "out") for name in self.entries(f"{way.title()}put adapters")}
        self.assertEqual(len(wanted), 12)
        self.assertLessEqual(wanted, known)

    def test_manual_is_current(self):
        manual = (PROJECT / "docs/library.md").read_text(encoding="utf-8")
        self.assertEqual(manual, self.page, "copy it from what `galley docs` writes")

    def test_help_gives_one_entry(self):
        self.assertIn("`@radius_column`", self.galley("help", "columnartopoint").stdout)
        self.assertNotIn("POINT_LON", self.galley("help", "POINT_LAT").stdout)
        self.assertIn("did you mean areaCovers?", self.galley("help", "areaCover", status=1).stderr)
