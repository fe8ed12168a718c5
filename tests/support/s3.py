"""MinIO, a real S3 server, in a network namespace of its own, behind a gate that disturbs requests."""

import contextlib
import hashlib
import hmac
import http.client
import itertools
import json
import subprocess
import threading
import time
import xml.etree.ElementTree as ET
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlencode

from support import loopback_only
from support.program import TOOLS

KEY_ID, SECRET = "keyOfTheTests", "secret/OfThe+Tests"
REGION, PORT = "eu-north-1", 9000


def signed_headers(method, path, query, body, service):
    """Signature version 4, independent of the program's."""
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    headers = {"host": "minio", "x-amz-content-sha256": hashlib.sha256(body).hexdigest(), "x-amz-date": now}
    names, scope = ";".join(headers), f"{now[:8]}/{REGION}/{service}/aws4_request"
    lines = [f"{name}:{value}" for name, value in headers.items()]
    request = "\n".join([method, path, query, *lines, "", names, headers["x-amz-content-sha256"]])
    text = "\n".join(["AWS4-HMAC-SHA256", now, scope, hashlib.sha256(request.encode()).hexdigest()])
    code = f"AWS4{SECRET}".encode()
    for part in [*scope.split("/"), text]:
        code = hmac.digest(code, part.encode(), "sha256")
    fields = f"Credential={KEY_ID}/{scope}, SignedHeaders={names}, Signature={code.hex()}"
    return headers | {"Authorization": f"AWS4-HMAC-SHA256 {fields}"}


class Minio:
    @staticmethod
    def obstacle():
        if not (TOOLS / "minio").exists():
            return "there is no MinIO; ./dev installs it on x86_64"
        if cause := loopback_only.obstacle():
            return f"MinIO may run only in a network namespace, and this machine allows none: {cause}"
        return ""

    def __init__(self, folder, program=TOOLS / "minio"):
        self.numbers = itertools.count()
        variables = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_SITE_REGION": REGION}
        variables |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "MINIO_CI_CD": "on", "HOME": str(folder)}
        command = [program, "server", "--quiet", "--address", f"127.0.0.1:{PORT}", folder / "data"]
        variables["PATH"] = "/usr/bin:/bin"
        self.server = loopback_only.IsolatedServer(command, env=variables, stdout=subprocess.DEVNULL)

    def __enter__(self):
        for _ in range(1200):
            with contextlib.suppress(ConnectionError):
                if self.ask("GET", "/")[0] == 200:
                    return self
            time.sleep(0.05)
        self.server.stop()
        raise TimeoutError("MinIO has not started")

    def __exit__(self, *error):
        self.server.stop()

    def connection(self):
        connection = http.client.HTTPConnection("minio")
        connection.sock = self.server.connect(PORT)
        return contextlib.closing(connection)

    def ask(self, method, path, query=None, body=b"", service="s3"):
        path, query = quote(path), urlencode(sorted((query or {}).items()), quote_via=quote)
        headers = signed_headers(method, path, query, body, service)
        if service == "sts":
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        with self.connection() as connection:
            connection.request(method, f"{path}?{query}", body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def temporary_credentials(self):
        """As a credential_process prints them."""
        _, body = self.ask("POST", "/", body=b"Action=AssumeRole&Version=2011-06-15", service="sts")
        found = ET.fromstring(body).find(".//{*}Credentials")
        return {"Version": 1} | {field.tag.partition("}")[2]: field.text for field in found}


@dataclass
class Exchange:
    """One request at the gate. A fault gets this, and may call any of its methods."""

    handler: BaseHTTPRequestHandler
    method: str
    target: str
    body: bytes

    def forward(self, answers=True, most_bytes=None):
        handler = self.handler
        with handler.server.minio.connection() as connection:
            connection.putrequest(self.method, self.target, skip_host=True, skip_accept_encoding=True)
            for name, value in handler.headers.items():
                connection.putheader(name, value)
            connection.endheaders(self.body)
            reply = connection.getresponse()
            if not answers:
                reply.read()
                return self.drop()
            handler.send_response_only(reply.status)
            for name, value in reply.getheaders():
                handler.send_header(name, value)
            handler.end_headers()
            if most_bytes is not None:
                handler.wfile.write(reply.read(most_bytes))
                return self.drop()
            while piece := reply.read1(1 << 20):
                handler.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if reply.chunked else piece)
            handler.wfile.write(b"0\r\n\r\n" if reply.chunked and self.method != "HEAD" else b"")
        return None

    def answer(self, status, body=b""):
        self.handler.send_response(status)
        self.handler.send_header("Content-Length", str(len(body)))
        self.handler.end_headers()
        self.handler.wfile.write(b"" if self.method == "HEAD" else body)

    def refuse(self, status, code):
        self.answer(status, f"<Error><Code>{code}</Code><Message>By the test.</Message></Error>".encode())

    def drop(self):
        self.handler.close_connection = True


class Gate(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def exchange(self):
        length = int(self.headers.get("Content-Length", 0))
        exchange = Exchange(self, self.command, self.path, self.rfile.read(length))
        self.server.bucket.log.append((self.command, self.path))
        (self.server.bucket.fault if len(exchange.body) == length else Exchange.drop)(exchange)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = exchange

    def log_message(self, *arguments):
        pass


class GateServer(ThreadingHTTPServer):
    request_queue_size = 128


class Bucket:
    """`log` has the method and target of each request that came through the gate, and each meets `fault`."""

    def __init__(self, minio):
        self.minio, self.name = minio, f"wheels{next(minio.numbers)}"
        self.log, self.fault = [], Exchange.forward
        self.gate = GateServer(("127.0.0.1", 0), Gate)
        self.gate.minio, self.gate.bucket = minio, self
        self.url, self.endpoint = f"s3://{self.name}", f"http://127.0.0.1:{self.gate.server_port}"
        self.address = f"{self.endpoint}/{self.name}"

    def __enter__(self):
        self.ask("PUT")
        threading.Thread(target=self.gate.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.gate.shutdown()
        self.gate.server_close()

    def environment(self, folder):
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_CONFIG_FILE": str(folder / "aws-config"),
            "AWS_SHARED_CREDENTIALS_FILE": str(folder / "aws-credentials"),
        }

    def ask(self, method, key="", query=None, body=b""):
        status, reply = self.minio.ask(method, f"/{self.name}/{key}", query, body)
        assert status < 300, reply
        return reply

    def listed(self, prefix=""):
        page = ET.fromstring(self.ask("GET", query={"list-type": "2", "prefix": prefix}))
        assert page.findtext("{*}IsTruncated") == "false"
        return [key.text for key in page.iterfind("{*}Contents/{*}Key")]

    def files(self, prefix):
        """What is not hidden, by its key after the prefix."""
        keys = [key for key in self.listed(prefix) if "/." not in key]
        return {key.removeprefix(prefix): self.ask("GET", key) for key in keys}

    def make_public(self):
        resources = [f"arn:aws:s3:::{self.name}{rest}" for rest in ("", "/*")]
        rule = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"]}
        policy = {"Version": "2012-10-17", "Statement": [rule | {"Resource": resources}]}
        self.ask("PUT", query={"policy": ""}, body=json.dumps(policy).encode())
