"""A look into the test server's buckets that does not go through Galley, and a proxy that misbehaves on purpose."""

import hashlib
import hmac
import http.client
import http.server
import threading
import time
import urllib.parse
import uuid
from typing import NamedTuple
from xml.etree import ElementTree


class Bucket:
    def __init__(self, server):
        self.server = server
        self.name = f"b{uuid.uuid4().hex[:12]}"
        self.request("PUT")

    def request(self, method, key="", body=b"", **query):
        """The headers and the body of the answer to a request with AWS's signature of version 4."""
        server = self.server
        path = urllib.parse.quote(f"/{self.name}/{key}")
        pairs = sorted((name.replace("_", "-"), value) for name, value in query.items())
        query_text = urllib.parse.urlencode(pairs, quote_via=urllib.parse.quote)
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {"host": f"127.0.0.1:{server.port}", "x-amz-content-sha256": "UNSIGNED-PAYLOAD", "x-amz-date": now}
        lines = [method, path, query_text, *(f"{name}:{value}" for name, value in headers.items())]
        lines += ["", ";".join(headers), "UNSIGNED-PAYLOAD"]
        scope = f"{now[:8]}/{server.REGION}/s3/aws4_request"
        digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
        signature = f"AWS4{server.SECRET_KEY}".encode()
        for text in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{digest}"]:
            signature = hmac.digest(signature, text.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={server.ACCESS_KEY}/{scope}, "
            f"SignedHeaders={';'.join(headers)}, Signature={signature.hex()}"
        )
        answer, content = exchange(server.port, method, f"{path}?{query_text}", body, headers)
        assert answer.status < 300, content
        return answer.headers, content

    def put(self, key, content):
        self.request("PUT", key, content.encode() if isinstance(content, str) else content)

    def get(self, key):
        return self.request("GET", key)[1]

    def header(self, key, name):
        return self.request("HEAD", key)[0][name]

    def keys(self, prefix=""):
        """The first thousand."""
        return keys_in(self.request("GET", list_type="2", prefix=prefix)[1])

    def contents(self, prefix=""):
        return {key.removeprefix(prefix): self.get(key).decode() for key in self.keys(prefix)}

    def unfinished_uploads(self):
        """MinIO lists those of all its buckets, so a test that leaves one behind makes later tests fail too."""
        return keys_in(self.request("GET", uploads="")[1])


def keys_in(listing):
    return [element.text for element in ElementTree.fromstring(listing).findall(".//{*}Key")]


def exchange(port, method, target, body, headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request(method, target, body, headers)
        answer = connection.getresponse()
        return answer, answer.read()
    finally:
        connection.close()


class Request(NamedTuple):
    method: str
    target: str
    range: str | None


# What a proxy's rule can return, besides a status to answer with and None.
CUT = "half of the body, and then nothing"


class Proxy(http.server.ThreadingHTTPServer):
    """Passes requests on to a server, after `rule` has seen each."""

    request_queue_size = 128

    def __init__(self, server, rule=lambda request: None):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.port_behind = server.port
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.rule = rule
        self.requests = []
        self.sent_bytes = 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """If the server behind is gone, the connection just closes."""

    def reads(self):
        return [request for request in self.requests if request.range]


class Forwarder(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers.get("Range"))
        self.server.requests.append(request)
        verdict = self.server.rule(request)
        if isinstance(verdict, int):
            status, headers, content = verdict, [("Content-Length", "0")], b""
        else:
            answer, content = exchange(self.server.port_behind, self.command, self.path, body, self.headers)
            status, headers = answer.status, [pair for pair in answer.getheaders() if pair[0] != "Transfer-Encoding"]
            if "Content-Length" not in answer.headers:
                headers.append(("Content-Length", str(len(content))))
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if verdict == CUT:
            content = content[: len(content) // 2]
            self.close_connection = True
        self.server.sent_bytes += len(content)
        self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward
