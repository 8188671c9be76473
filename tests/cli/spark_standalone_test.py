"""A job runs from the bundle alone, on a standalone cluster under the system's Java."""

import os
import shutil
import subprocess
import threading
import unittest
from pathlib import Path

from command import PROJECT, command_line
from processes import children_of, mapped_files
from s3_case import S3Test
from servers import free_port, wait_until
from spark_context import TIMEOUT, end_group

ROWS = 20_000
PLACES = f"""SELECT 'straße ' || id AS street, id % 1200 / 10 - 60 AS lat, id % 3400 / 10 - 170 AS lon,
    id * 86400 AS seconds FROM range({ROWS})"""

JOB = """CREATE TRANSFORM numbered() FROM Columnar INTO Columnar VALUE (label, cell, place) BEGIN
    FETCH INTO @k, @r; IF $NOTFOUND THEN RETURN; END;
    $place = ($place DEFAULT 0) + 1;
    YIELD $k, COLUMNAR_MAKE(['label', 'cell', 'place'], ARR_MAKE(ATTR($r, 'label'), ATTR($r, 'cell'), $place));
END;
CREATE places parquet FROM $root || '/places';
SELECT STR_UPPER(street) || DT_FORMAT('America/Vancouver', ' yyyy-MM-dd HH:mm zzzz', seconds) AS label,
    H3(3, lat, lon) AS cell FROM places INTO cells;
ALTER cells KEY cell PARTITION 3;
ALTER cells TRANSFORM numbered();
COPY cells parquet INTO $root || '/' || $out;
ALTER cells TRANSFORM h3ColumnarToPolygon(@hash_column='cell');
SELECT label, place, REC_H3(9) AS middle FROM cells INTO shapes;
COPY shapes geojson INTO $root || '/' || $out;
COPY cells geojson INTO $root || '/last';
"""

# Its arguments are the folders to cover, `--`, and a command.
COVER = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


@unittest.skipUnless(Path("/usr/bin/java").exists(), "there is no /usr/bin/java")
class BundleTest(S3Test):
    def setUp(self):
        super().setUp()
        self.spark = self.folder / "spark"
        for name in ("bin", "jars"):
            shutil.copytree(Path(os.environ["SPARK_HOME"], name), self.spark / name, copy_function=link_or_copy)
        self.hidden = [(PROJECT / ".env").resolve(), Path(command_line()[0]).resolve().parent]
        self.covering = ["unshare", "--map-root-user", "--mount", "sh", "-c", COVER, "sh", *self.hidden, "--"]
        if subprocess.run([*self.covering, "true"], capture_output=True, check=False).returncode:
            print(f"{self.id()}: no mount namespace is allowed here, so only the mapped files are checked")
            self.covering = []

    def start(self, name, program, *arguments, **variables):
        environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.folder),
            "SPARK_HOME": str(self.spark),
            "SPARK_LOCAL_DIRS": str(self.folder / "local"),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        with (self.folder / f"{name}.log").open("wb") as log:
            process = subprocess.Popen(
                [*self.covering, self.spark / "bin" / program, *arguments],
                cwd=self.folder,
                env=environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.addCleanup(end_group, process)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def start_daemon(self, name, *arguments, when_ready):
        main = f"org.apache.spark.deploy.{name}.{name.title()}"
        daemon = self.start(name, "spark-class", main, "--host", "127.0.0.1", "--webui-port", "0", *arguments)
        wait_until(lambda: when_ready in self.log(name) or daemon.poll() is not None, f"the {name} is ready")
        self.assertIsNone(daemon.poll(), self.log(name))
        return daemon

    def test_a_job_needs_nothing_but_the_bundle(self):
        self.galley("bundle")
        self.sql(f"COPY ({PLACES}) TO '{self.root}/places/all.parquet'")
        self.write("job.tdl", JOB)
        job = ["run", "job.tdl", "--jit", "always", "-D", f"root={self.root}", "-D"]

        port = free_port()
        url = f"spark://127.0.0.1:{port}"
        self.start_daemon("master", "--port", str(port), when_ready="New state: ALIVE")
        worker = self.start_daemon(
            "worker", "--cores", "2", "--memory", "1g", url, when_ready="Successfully registered"
        )
        inspected = threading.Event()
        self.proxy(lambda request: None if "last" not in request.target or inspected.wait(TIMEOUT) else 400)
        self.addCleanup(inspected.set)
        # The worker has none of these.
        names = ["AWS_ENDPOINT_URL_S3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"]
        login = {name: os.environ[name] for name in names}
        settings = ["spark.ui.enabled=false", *(f"spark.executorEnv.{name}={value}" for name, value in login.items())]
        submit = ["--master", url, *(word for setting in settings for word in ("--conf", setting))]
        submit += ["--driver-java-options", f"-Djava.io.tmpdir={self.folder}", "galley-bundle.jar"]
        driver = self.start("driver", "spark-submit", *submit, *job, "out=there", **login)

        # The proxy holds the script's last statement, so the processes stay.
        wait_until(lambda: self.bucket.keys("there/shapes/part-") or driver.poll() is not None, "the output is there")
        self.assertIsNone(driver.poll(), self.log("driver"))
        (executor,) = children_of(worker.pid)
        for process in (driver.pid, executor):
            self.assertEqual(Path(f"/proc/{process}/exe").resolve(), Path("/usr/bin/java").resolve())
            mapped = mapped_files(process)
            self.assertEqual([path for path in mapped if any(map(path.is_relative_to, self.hidden))], [])
        unpacked = {path.name.split(".")[0] for path in mapped_files(executor) if path.is_relative_to(self.spark)}
        self.assertLessEqual({"libgalley", "libstdc++", "libgalley_llvm", "libicui18n", "libgeos"}, unpacked)
        inspected.set()
        self.assertEqual(driver.wait(TIMEOUT), 0, self.log("driver"))

        self.galley(*job, "out=here")
        shapes = self.bucket.contents("there/shapes/")
        self.assertTrue(shapes == self.bucket.contents("here/shapes/"))
        self.assertIn("STRASSE 200 1970-07-19 17:00 Pacific Daylight Time", "".join(shapes.values()))
        there, here = (self.rows(f"SELECT * FROM '{self.root}/{out}/cells'") for out in ("there", "here"))
        self.assertEqual(len(there), ROWS)
        self.assertTrue(there == here)
