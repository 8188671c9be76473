"""A server that holds one context of Spark for its clients."""

from command import CSV, PEOPLE, CommandTest
from spark_context import spark_environment
from terminals import Server


class SparkServerTest(CommandTest):
    def test_scripts_share_a_session_on_spark(self):
        self.write("people.csv", PEOPLE)
        events = self.folder / "events"
        events.mkdir()
        settings = ["spark.eventLog.enabled=true", f"spark.eventLog.dir={events}"]
        flags = [word for setting in settings for word in ("--conf", setting)]
        server = Server(self, "--master", "local[2]", *flags, **spark_environment(self.folder))
        server.run(f"CREATE people {CSV} FROM 'people.csv'; ALTER people KEY name PARTITION 2;")
        self.assertEqual(server.ask("POST", "/exec/script", "$a = SELECT INT age FROM people;")[0], 500)
        server.run("COPY people hadoopText() INTO 'out';")
        self.assertIn(
            "│ Cy", server.json("/exec/sql", "SELECT count(*), max(name) FROM people", output="true")["stdout"][0]
        )
        self.assertEqual(len(server.json("/ds/sample", name="people", limit=2)), 2)
        server.stop()
        self.assertEqual(len("".join(self.contents("out").values()).splitlines()), 3)
        [log] = events.glob("[!.]*")
        self.assertGreaterEqual(log.read_text().count("SparkListenerJobStart"), 4)
