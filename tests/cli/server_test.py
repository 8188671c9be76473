"""Every route of a real server, who may use them, and many clients at once."""

import json
import os
import random
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from command import CSV, PEOPLE, TIMEOUT, CommandTest, is_sanitized
from terminals import Server

DEFINITIONS = f"""
CREATE people {CSV} FROM 'people.csv'; ALTER people KEY INT id PARTITION 2;
LET $n = 5L;
CREATE FUNCTION aaa(@x) COMMENT 'A function.' AS $x;
CREATE TRANSFORM aab(@x) FROM ANY INTO Columnar VALUE (a) BEGIN RETURN; END;
CREATE PROCEDURE aac(@x COMMENT 'c' = 1 COMMENT 'd') COMMENT 'A procedure.' BEGIN END;
"""
ENDLESS = "CREATE n AS SELECT sum(rand()) AS s FROM range(1000000000000000); RAISE WARN 'begun'; $s = SELECT s FROM n;"
FUNCTION = {"symbol", "descr", "arity", "argTypes", "resultType"}
PLUGGABLE = {"verb", "descr", "definitions", "input", "output", "execFlags", "reqObjLvls", "objLvls"}
PARAMETER = {"descr", "type", "friendlyType", "defaults", "defDescr", "enumValues", "optional", "dynamic"}
SHAPES = {
    "/options": {"descr", "def", "value", "clazz"},
    "/variable": {"className", "value"},
    "/ds": {"attrs", "keyExpression", "sl", "streamType", "numPartitions", "usages"},
    "/package": {"descr", "pluggables", "functions", "operators"},
    "/input": PLUGGABLE,
    "/output": PLUGGABLE,
    "/transform": PLUGGABLE,
    "/operation": PLUGGABLE,
    "/operator": FUNCTION | {"priority", "rightAssoc", "handleNull"},
    "/function": FUNCTION,
    "/exec/procedure": {"descr", "params"},
}


class RoutesTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("people.csv", PEOPLE)
        self.write_script(DEFINITIONS)
        self.server = Server(self, "-s", "job.tdl", "-D", "day=monday")
        self.ask, self.json = self.server.ask, self.server.json

    def test_version(self):
        self.assertEqual(self.ask("GET", "/version"), (200, self.galley("--version").stdout.split()[1]))

    def test_everything_that_is_listed_has_its_shape(self):
        for path, members in SHAPES.items():
            names = self.json(f"{path}/enum")
            self.assertTrue(names)
            for name in names:
                description = self.json(path, name=name)
                self.assertEqual(set(description), members, name)
                for parameter in (description.get("definitions") or {}).values():
                    self.assertEqual(set(parameter), PARAMETER, name)
            self.assertEqual(self.ask("GET", path)[0], 204 if path == "/options" else 400)
            self.assertEqual(self.ask("GET", path, name="no such")[0], 200 if path == "/variable" else 204)

    def test_the_packages_have_the_whole_library(self):
        packages = [self.json("/package", name=name) for name in self.json("/package/enum")]
        self.assertEqual(len(packages), 10)
        self.write_script("")
        self.galley("docs", "site")
        manual = (self.folder / "site/library.md").read_text()
        functions = [name for package in packages for name in package["functions"]]
        self.assertCountEqual(functions + ["aaa"], self.json("/function/enum"))
        self.assertEqual(len(functions), manual.partition("## Transforms and")[0].count("\n| `"))
        self.assertEqual(sum(len(package["pluggables"]) for package in packages), manual.count("\n### "))

    def test_what_a_script_has_defined(self):
        self.assertEqual([self.json(f"/{sort}/enum")[-1] for sort in ("function", "transform")], ["aaa", "aab"])
        self.assertEqual(self.json("/function", name="aaa")["descr"], "A function.")
        self.assertEqual(self.json("/transform", name="aab")["execFlags"], ["TRANSFORM"])
        parameter = {"comment": "c", "optional": True, "defaults": "1", "defComment": "d"}
        self.assertEqual(
            self.json("/exec/procedure", name="aac"), {"descr": "A procedure.", "params": {"x": parameter}}
        )
        self.assertEqual(self.json("/variable", name="n"), {"className": "Long", "value": "5"})
        self.assertEqual(self.json("/variable", name="day"), {"className": "String", "value": "monday"})

    def test_data_sets(self):
        self.assertEqual(self.json("/ds/enum"), ["_metrics", "dual", "people"])
        self.assertEqual(self.json("/ds", name="people")["attrs"], {"VALUE": ["id", "name", "age"]})
        self.assertEqual(self.json("/ds/part", name="people", part=0, limit=9), ["2 => [id: 2, name: Bob, age: old]"])
        self.assertEqual(len(self.json("/ds/sample", name="people", limit=2)), 2)
        self.assertEqual(self.json("/ds/persist", "people")["usages"], 2)
        first = {"name": "people", "source": "textColumnar", "ancestors": ["people.csv"], "origin": "CREATED"}
        self.assertEqual(self.json("/ds/lineage", name="people")[0], first)
        self.assertIn("Scan", self.json("/ds/explain", name="people", output="true")["stdout"][0])
        self.assertIn("histogram", self.json("/ds/summary", name="people", output="true")["stdout"][0])
        self.assertIn("(3 rows)", self.json("/exec/sql", "TABLE people", output="true")["stdout"][0])
        self.assertEqual(self.ask("GET", "/ds/renounce", name="people"), (204, ""))
        self.assertEqual(self.json("/ds/enum"), ["_metrics", "dual"])

    def test_expressions(self):
        self.assertEqual(self.ask("PUT", "/exec/expr", "'é' || $n"), (200, "é5"))
        self.assertEqual(self.ask("PUT", "/exec/expr", "NULL"), (200, "null"))
        self.assertEqual(self.ask("PUT", "/exec/expr", "INT 'x'"), (200, "'x' is not a number"))
        typed = json.loads(self.ask("PUT", "/exec/expr", "$n > 1", typed="true")[1])
        self.assertEqual(typed, {"className": "Boolean", "value": "true"})

    def test_scripts(self):
        self.assertEqual(self.ask("POST", "/exec/script", "LET $n = 6;"), (204, ""))
        lines = self.server.run("RAISE INFO $n; RAISE WARN 'w';", output="true")
        self.assertEqual(lines, {"stdout": ["6"], "stderr": ["w"]})
        faulty = "LET $n = 7;\n COPY;"
        errors = self.json("/exec/parse", faulty)
        self.assertEqual([errors[key] for key in ("errorCount", "lines", "positions")], [1, [2], [5]])
        status, body = self.ask("POST", "/exec/script", faulty)
        self.assertEqual((status, json.loads(body)), (400, errors))
        self.assertEqual(self.json("/variable", name="n")["value"], "6")
        status, body = self.ask("POST", "/exec/script", "RAISE ERROR 'stop';")
        self.assertEqual((status, list(json.loads(body))), (500, ["error"]))
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        self.assertEqual(self.ask("POST", "/exec/script", "LET $a = 1 % 2;" * 1000, form)[0], 204)

    def test_bad_requests(self):
        for status, method, path, parameters in [
            (400, "GET", "/ds/sample", {"name": "people"}),
            (400, "GET", "/ds/sample", {"name": "people", "limit": -1}),
            (400, "GET", "/ds/sample", {"name": "", "limit": 1}),
            (400, "GET", "/ds/part", {"name": "people", "limit": 1, "part": "x"}),
            (400, "GET", "/ds/renounce", {}),
            (400, "GET", "/ds/lineage", {}),
            (400, "POST", "/ds/persist", {}),
            (400, "POST", "/exec/cancel", {}),
            (400, "POST", "/exec/script", {"files": "99 a.tdl"}),
            (404, "GET", "/nowhere", {}),
            (405, "GET", "/exec/script", {}),
            (500, "GET", "/ds/sample", {"name": "nobody", "limit": 1}),
            (500, "GET", "/ds/renounce", {"name": "dual"}),
        ]:
            got, body = self.ask(method, path, **parameters)
            self.assertEqual((got, list(json.loads(body))), (status, ["error"]), path)

    def test_an_oversized_body(self):
        self.assertEqual(self.ask("POST", "/exec/script", "LET $n = 0;" + " " * (16 << 20))[0], 413)
        self.assertEqual(self.json("/variable", name="n")["value"], "5")

    def test_half_a_script_does_not_run(self):
        with socket.create_connection(("127.0.0.1", self.server.port)) as connection:
            connection.sendall(
                b"POST /exec/script HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nLET $n = 0;"
            )
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1000)
        self.assertEqual(self.ask("PUT", "/exec/expr", "$n"), (200, "5"))

    def test_web_pages_are_turned_away(self):
        for headers in ({"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}, {"Host": "127.0.0.1.example:9595"}):
            self.assertEqual(self.ask("GET", "/ds/renounce", headers=headers, name="people")[0], 403)
        for headers in ({"Sec-Fetch-Site": "none"}, {"Host": "LocalHost:1"}, {"Host": "[::1]:1"}):
            self.assertEqual(self.ask("GET", "/ds", headers=headers, name="people")[0], 200)

    def test_it_answers_while_a_script_runs(self):
        with ThreadPoolExecutor() as pool:
            running = pool.submit(self.ask, "POST", "/exec/script", ENDLESS, id="first")
            while "begun" not in self.server.log.read_text() and not running.done():
                time.sleep(0.01)
            waiting = pool.submit(self.server.run, "LET $n = 'later';")
            self.assertEqual(self.json("/variable", name="n")["value"], "5")
            self.assertEqual(self.json("/ds", name="people")["numPartitions"], 2)
            self.assertEqual(self.json("/exec/parse", "LET $a = 1;")["errorCount"], 0)
            self.json("/exec/cancel", "another")
            self.assertFalse(running.done() or waiting.done())
            self.json("/exec/cancel", "first")
            self.assertIn("interrupted", running.result(TIMEOUT)[1])
            waiting.result(TIMEOUT)
        self.assertEqual(self.json("/variable", name="n")["value"], "later")

    def test_the_port_is_not_shared(self):
        self.assertIn("Address already in use", self.galley("-e", "-p", str(self.server.port), status=1).stderr)


class AccessTest(CommandTest):
    def test_another_address_needs_a_token(self):
        self.assertIn("GALLEY_TOKEN", self.galley("serve", "-i", "0.0.0.0", status=1).stderr)

    def test_a_token(self):
        server = Server(self, GALLEY_TOKEN="sesame")
        for given in ("", "Bearer ", "Bearer sesam", "Bearer sesame!", "Digest sesame"):
            self.assertEqual(server.ask("POST", "/exec/script", "LET $a = 1;", {"Authorization": given})[0], 401)
        status, names = server.ask(
            "GET", "/variable/enum", headers={"Authorization": "Bearer sesame", "Origin": "null"}
        )
        self.assertEqual(status, 200)
        self.assertEqual({"a", "CWD", "ENV:GALLEY_TOKEN"} & set(json.loads(names)), {"CWD"})

    def test_a_script_that_fails_ends_it(self):
        for script, status in (("COPY;", 2), ("RAISE ERROR 'no';", 10)):
            self.write_script(script)
            self.galley("-e", "-s", "job.tdl", status=status)


class CrowdTest(CommandTest):
    def test_twenty_clients(self):
        seconds = 60 if os.environ.get("GALLEY_FULL") and not is_sanitized() else 4
        self.write("people.csv", PEOPLE)
        server = Server(self)

        def hang_up(chance):
            request = (
                b"POST /exec/script?output=true HTTP/1.1\r\nHost: localhost\r\nContent-Length: 13\r\n\r\nRAISE INFO 1;"
            )
            with socket.create_connection(("127.0.0.1", server.port)) as connection:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", chance.randrange(2), 0))
                connection.sendall(request[: chance.choice([len(request), chance.randrange(len(request))])])

        def work(client, end):
            chance, name = random.Random(client), f"t{client}"
            while True:
                n = chance.randrange(10**6)
                script = f"CREATE {name} AS SELECT sum(id) + {n} AS s FROM 'people.csv'; $s = SELECT s FROM {name};"
                self.assertEqual(server.run(script + "RAISE INFO $s;", output="true")["stdout"], [f"[{n + 6}]"])
                self.assertEqual(server.json("/ds", name=name)["attrs"], {"VALUE": ["s"]})
                self.assertRegex(server.json("/ds/sample", name=name, limit=1)[0], rf"\[s: {n + 6}\]")
                self.assertEqual(server.ask("PUT", "/exec/expr", f"{n} + 1"), (200, str(n + 1)))
                server.json("/ds/renounce", name=name)
                hang_up(chance)
                if time.monotonic() > end:
                    return

        def resident_after(period):
            end = time.monotonic() + period
            with ThreadPoolExecutor(20) as pool:
                list(pool.map(work, range(20), [end] * 20))
            return int(Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

        warm, later = resident_after(seconds / 4), resident_after(seconds * 3 / 4)
        # A sanitizer holds on to what is freed.
        self.assertTrue(is_sanitized() or later < warm * 1.25, (warm, later))
        self.assertEqual(server.stop(), 0)
