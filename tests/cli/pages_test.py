"""The plan page, the reference site and -H, as text and in a real browser."""

import html
import json
import re
import subprocess
import unittest

from browser import CHROMIUM, Browser
from command import CSV, CommandTest

HOSTILE = "</pre></title><script>document.title='run'</script><img src=x>&amp;"
POINT = """
CREATE TRANSFORM one() FROM ANY INTO Point POINT (name) BEGIN
    YIELD 7, ATTR_PUT(POINT_MAKE(48.8584, 2.2945, NULL), 'name', 'tower'); RETURN;
END;
ALTER dual one() INTO t;
"""
TRACK = """
CREATE t AS SELECT * FROM VALUES ('u', 'a', 1, 0, 0), ('u', 'a', 2, 0, 1), ('u', 'b', 3, 0, 2) AS t(u, s, ts, lat, lon);
ALTER t columnarToTrack(@lat_column=lat, @lon_column=lon, @ts_column=ts, @userid_column=u, @trackid_column=s);
"""


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


class PageTest(CommandTest):
    def draw_plan(self, *flags):
        self.write("a.csv", f'id,"{HOSTILE}",unread\n' + "".join(f"{n},x{n},y\n" for n in range(3000)))
        self.write("b.csv", "id,price\n1,5\n2,7\n")
        self.write_script(
            f"CREATE a {CSV} FROM 'a.csv'; CREATE b {CSV} FROM 'b.csv';",
            f'CREATE t AS SELECT "{HOSTILE}", sum(DOUBLE(price) * a.id) AS cost, 1 AS one',
            "FROM a JOIN b USING (id) GROUP BY 1;",
            "COPY t csv() INTO 'out';",
        )
        self.galley("explain", "job.tdl", "--analyze", "--html", "plan.html", *flags)
        self.assertFalse((self.folder / "out").exists())
        return self.folder / "plan.html"

    def examples_in(self, folder):
        """Each page's expression and result."""
        self.galley("docs", "site")
        pages = {path.stem: path.read_text() for path in (self.folder / "site" / folder).iterdir()}
        pattern = r'<pre class="example">(.*?)</pre>\n(?:<p>gives <code class="result">(.*?)</code>)?'
        return {name: [*map(text_of, re.search(pattern, page, re.DOTALL).groups(""))] for name, page in pages.items()}


class TextTest(PageTest):
    def test_the_plan_has_memory_and_spill(self):
        self.assertRegex(
            text_of(self.draw_plan().read_text()), r"(?i)join.*time [\d.]+ ms \(\d+%\), memory [\d.]+ .iB, spill none"
        )
        self.assertRegex(self.draw_plan("--spill", "always").read_text(), r'class="spill">spill [\d.]+ .iB')
        self.assertIn(">3000 rows<", self.draw_plan("--workers", "3").read_text())

    def test_only_a_page_is_replaced(self):
        self.assertIn("ends in .html", self.galley("explain", "-c", "SELECT 1", "--html", "a.csv", status=1).stderr)

    def test_the_examples_of_tdl_give_their_results(self):
        examples = self.examples_in("function")
        self.assertGreater(len(examples), 90)
        for name, (expression, result) in examples.items():
            with self.subTest(name):
                script = (
                    f"{TRACK if 'TRK_' in name else POINT} $v = SELECT {expression} FROM t; RAISE INFO ARR_ITEM($v, 0);"
                )
                printed = self.run_script(script if "REC_" in expression else f"RAISE INFO {expression};").stdout
                self.assertEqual(printed, result + "\n")

    def test_the_examples_of_sql_give_their_results(self):
        examples = self.examples_in("sql")
        self.assertGreater(len(examples), 300)
        for name, (expression, result) in examples.items():
            with self.subTest(name):
                query = expression if re.match(r"SELECT|WITH", expression) else f"SELECT {expression}"
                text = (
                    f"SELECT concat_ws('|', collect_list(coalesce(CAST(v AS STRING), 'NULL'))) FROM ({query}) AS t(v)"
                )
                printed = self.galley("sql", "--format", "jsonl", "-c", text).stdout
                self.assertEqual([*json.loads(printed).values()], [result])

    def test_the_site_has_no_broken_link_and_no_broken_statement(self):
        self.galley("docs", "site")
        pages = {path: path.read_text() for path in (self.folder / "site").rglob("*.html")}
        linked = {
            (path.parent / link).resolve() for path, page in pages.items() for link in re.findall('href="(.*?)"', page)
        }
        self.assertEqual(linked, set(pages))
        usages = re.findall(r'<pre class="usage">(.*?)</pre>', pages[self.folder / "site/merged.html"], re.DOTALL)
        self.write_script(*map(text_of, usages))
        self.galley("-d", "-s", "job.tdl")

    def test_highlighting(self):
        self.write_script("let $a = NULL || 1.5; -- b", "CREATE t AS select x FROM 'y';")
        page = self.galley("-H", "-s", "job.tdl").stdout
        self.assertIn(
            "<c c=s>let</c> <c c=g>$</c><c c=i>a</c> <c c=o>=</c> <c c=u>NULL</c> <c c=o>||</c> <c c=n>1.5</c>", page
        )
        self.assertIn("<c c=m>-- b</c>", page)
        self.assertIn("<c c=s>select</c> <c c=i>x</c> <c c=s>FROM</c> <c c=t>'y'</c><c c=s>;</c>", page)
        self.galley("-H", "-s", "absent.tdl", status=9)

    def test_bash_completes(self):
        self.write("completion", self.galley("completion", "bash").stdout)
        for line, words in {
            "galley ch": "check",
            "galley run a --jit a": "auto always",
            "galley dist --di": "--direction",
        }.items():
            script = (
                f'. ./completion; COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _galley; echo "${{COMPREPLY[*]}}"'
            )
            self.assertEqual(subprocess.check_output(["bash", "-c", script], cwd=self.folder, text=True).strip(), words)


@unittest.skipUnless(CHROMIUM, "there is no chromium on PATH")
class BrowserTest(PageTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def shown(self, path, selector):
        """The texts of some elements, on a page that has loaded and run nothing."""
        self.browser.open(path)
        self.assertEqual(self.browser.value("document.querySelectorAll('script, img').length"), 0)
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)
        return self.browser.value(f"[...document.querySelectorAll('{selector}')].map(e => e.innerText)")

    def test_the_plan(self):
        rows = self.shown(self.draw_plan(), "tr")
        self.assertEqual(
            rows[1:],
            [
                f"{HOSTILE}\t{HOSTILE} of textColumnar a.csv",
                "cost\tid of textColumnar a.csv\nprice of textColumnar b.csv",
                "one\tno column of an input",
            ],
        )
        boxes = self.browser.value("[...document.querySelectorAll('.inputs > .chain')].map(e => e.offsetLeft)")
        self.assertLess(*boxes)

    def test_a_highlighted_script(self):
        script = f"\n-- {HOSTILE}\nLET $\"{HOSTILE}\" = '<b>é' < 1; /* never closed {HOSTILE}"
        self.write("<script>&.tdl", script)
        self.write("page.html", self.galley("-H", "-s", "<script>&.tdl").stdout)
        self.assertEqual(self.shown(self.folder / "page.html", "pre.code"), [script])
        self.assertEqual(self.browser.value("document.title"), "<script>&.tdl")
        self.assertEqual(
            self.browser.value("getComputedStyle(document.querySelector('[c=n]')).color"), "rgb(0, 128, 0)"
        )

    def test_the_site(self):
        self.galley("docs", "site")
        self.assertIn("geohashing", self.shown(self.folder / "site/index.html", "a"))
        self.assertLessEqual(
            {"<", "<>", "&", "H3", "st_point"}, set(self.shown(self.folder / "site/merged.html", "h2"))
        )
