"""A web server on loopback that stands in for the publishers, and misbehaves when told to."""

import hashlib
import json
import math
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.acled_server import Acled

TOKEN = "a-secret-token"


class Publisher(ThreadingHTTPServer):
    """Serves `files` by path and `api` by version. Each entry of `faults` takes over one request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.api, self.faults, self.statuses = {}, {}, [], []
        self.acled = Acled()
        self.page_size = 2
        self.edit_page = lambda page: page


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, status, body=b"", headers=None):
        self.server.statuses.append(status)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        path = urlsplit(self.path).path
        if self.server.faults and (fault := self.server.faults.pop(0)):
            fault(self)
        elif path.startswith("/api/gedevents/"):
            self.serve_page(path.rsplit("/", 1)[1])
        elif path in ("/api/acled/read", "/api/deleted/read"):
            self.server.acled.read(self)
        elif path in self.server.files:
            body = self.server.files[path]
            tag = f'"{hashlib.sha256(body).hexdigest()}"'
            if self.headers["If-None-Match"] == tag:
                self.reply(304)
            else:
                self.reply(200, body, {"ETag": tag})
        else:
            self.reply(404)

    def do_POST(self):
        self.server.acled.log_in(self) if self.path == "/oauth/token" else self.reply(404)

    def serve_page(self, version):
        if self.headers["x-ucdp-access-token"] != TOKEN:
            return self.reply(401)
        if version not in self.server.api:
            return self.reply(400)
        events, size = self.server.api[version], self.server.page_size
        number = int(parse_qs(urlsplit(self.path).query)["page"][0])
        pages = math.ceil(len(events) / size)
        following = f"{self.server.url}/api/gedevents/{version}?pagesize={size}&page={number + 1}"
        page = {
            "TotalCount": len(events),
            "TotalPages": pages,
            "NextPageUrl": following if number + 1 < pages else "",
            "Result": events[number * size : (number + 1) * size],
        }
        self.reply(200, json.dumps(self.server.edit_page(page)).encode())


def answer(status, body=b"", headers=None):
    return lambda handler: handler.reply(status, body, headers)


def stall(handler):
    time.sleep(0.6)


@contextmanager
def serving():
    with Publisher() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
