"""What the tests of S3 share. Every run is given an endpoint on loopback, keys and a region."""

import os
from unittest import mock

import servers
from buckets import Bucket, Proxy
from command import CommandTest


class S3Test(CommandTest):
    def setUp(self):
        super().setUp()
        self.use(servers.s3())

    def use(self, server):
        self.server = server
        self.bucket = Bucket(server)
        self.root = f"s3://{self.bucket.name}"
        self.direct = f"s3d://{self.bucket.name}"
        self.set_environment(
            AWS_ENDPOINT_URL_S3=server.endpoint,
            AWS_ACCESS_KEY_ID=server.ACCESS_KEY,
            AWS_SECRET_ACCESS_KEY=server.SECRET_KEY,
            AWS_SESSION_TOKEN="",
            AWS_REGION=server.REGION,
        )

    def set_environment(self, **variables):
        self.enterContext(mock.patch.dict(os.environ, variables))

    def proxy(self, *rule):
        """Later runs go through it."""
        proxy = self.enterContext(Proxy(self.server, *rule))
        self.set_environment(AWS_ENDPOINT_URL_S3=proxy.endpoint)
        return proxy

    def put(self, objects):
        for key, content in objects.items():
            self.bucket.put(key, content)

    def sql(self, statements, *flags, status=0):
        return self.galley("sql", "--format", "csv", *flags, "-c", statements, status=status)

    def rows(self, statements, *flags):
        return self.sql(statements, *flags).stdout.splitlines()[1:]

    def read(self, create, columns=""):
        """The lines of the data set that `CREATE t …` makes."""
        self.run_script(f"CREATE t {create};", f"COPY t hadoopText(@delimiter='|') {columns} INTO 'seen';")
        return "".join(text for _, text in sorted(self.contents("seen/t").items())).splitlines()
