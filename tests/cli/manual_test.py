"""The code in the manual works. The tutorial is followed step by step, and other pages' code is at least accepted."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from command import PROJECT, TIMEOUT, CommandTest, command_line, environment
from terminals import Screen

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks_in(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


class ManualTest(CommandTest):
    def test_the_tutorial(self):
        path = f"{Path(command_line()[0]).parent}:{os.environ['PATH']}"
        screen, printed = None, ""
        for kind, text in blocks_in(PROJECT / "docs/tutorial.md"):
            if kind == "text":
                self.assertIn(text.strip(), printed)
            elif kind == "sh":
                options = {"cwd": self.folder, "env": environment() | {"PATH": path}, "text": True, "timeout": TIMEOUT}
                printed = subprocess.check_output(["bash", "-ec", text], stderr=subprocess.STDOUT, **options)
            else:
                if not screen:
                    screen = Screen(self)
                    screen.prompted()
                printed = "".join(screen.enter(line) for line in text.splitlines() if line != "\\QUIT;")
            self.assertNotRegex(printed, "error|warning|Unrecognized")
        self.assertLessEqual({"ann,1,2,1", "ann,2,1,1"}, set((self.folder / "shifts.cases").read_text().split()))

    def test_scripts_and_queries_parse(self):
        for page in PAGES:
            for kind, text in blocks_in(page):
                # An outline of the syntax has an ellipsis.
                if kind != "sql" or page.name == "impala.md" or "…" in text:
                    continue
                # A block may show the same in both languages.
                for part in re.split(r"(?m)^(?=CREATE TEMPORARY VIEW)", text, maxsplit=1):
                    self.write("block", part)
                    messages = [self.galley(command, "block", "-d", status=None).stderr for command in ("run", "sql")]
                    self.assertIn("", messages, page.name)

    def test_command_lines_have_only_known_flags(self):
        known = "".join(self.galley(*command, "--help").stdout for command in ([], ["dist"], ["translate"]))
        for page in PAGES:
            for line in (line for kind, text in blocks_in(page) if kind == "sh" for line in text.splitlines()):
                if re.match(r"(build/)?galley ", line) and line.count('"') % 2 == 0:
                    for flag in re.findall(
                        r"(?:^| )\[?(--?[a-zA-Z][\w-]*)",
                        " ".join(w for w in shlex.split(line.rstrip("\\"), True) if " " not in w),
                    ):
                        self.assertRegex(known, f" {flag}[ ,]", f"{page.name}: {line}")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(
                r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub("(?s)```.*?```|`.*?`", "", page.read_text())
            ):
                other = page.parent / target if target else page
                self.assertTrue(other.exists(), f"{page.name}: {target}")
                if anchor:
                    headings = re.findall("^#+ (.*)", other.read_text(), re.MULTILINE)
                    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, page.name)
