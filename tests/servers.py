"""HTTP, HTTPS and proxy servers on loopback, and certificates for them, for a test to start.

    authority = servers.Authority(self.folder)
    site = servers.start(self, {"/a": servers.file(b"text")}, authority.issue())
    self.call("langrun", "app.bc", site.url + "/a", env=servers.environment(authority))

A page is a function that answers a `Request`. Servers are named `localhost`, which libcurl resolves by itself.
"""

import hashlib
import http.server
import os
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import unittest
from pathlib import Path
from typing import Any, Callable, Mapping, Optional, Union
from urllib.parse import urlsplit

import harness

Headers = Mapping[str, Union[str, int]]


def environment(authority: Optional["Authority"] = None) -> dict[str, Union[str, Path, None]]:
    """The `env` of a program that uses no proxy of this machine, and trusts only `authority` if one is given."""
    changes: dict[str, Union[str, Path, None]] = {name: None for name in os.environ if name.lower().endswith("_proxy")}
    changes["SSL_CERT_FILE"] = authority.certificate if authority else None
    return changes


class Authority:
    """A new certificate authority, whose files are in a folder of its own under `parent`."""

    def __init__(self, parent: Path, name: str = "authority") -> None:
        harness.need("openssl")
        self.folder = parent / name
        self.folder.mkdir()
        self.certificate = self.folder / "root.pem"
        (self.folder / "index").touch()
        (self.folder / "serial").write_text("01\n")
        (self.folder / "config").write_text(
            "[req]\ndistinguished_name = any\n[any]\ncommonName = supplied\n"
            "[root]\nbasicConstraints = critical, CA:true\nkeyUsage = keyCertSign\nsubjectKeyIdentifier = hash\n"
            "[ca]\ndefault_ca = own\n[own]\ndatabase = index\nserial = serial\nnew_certs_dir = .\npolicy = any\n"
            "certificate = root.pem\nprivate_key = root.key\ndefault_md = sha256\ncopy_extensions = copy\n"
            "unique_subject = no\n"
        )
        self._request("root", f"Test {name}", "-x509", "-days", "2", "-extensions", "root", "-out", "root.pem")

    def issue(self, host: str = "localhost", expired: bool = False) -> ssl.SSLContext:
        """What an HTTPS server needs to prove that it is `host`."""
        kind = "IP" if host[0].isdigit() else "DNS"
        self._request("server", "server", "-addext", f"subjectAltName = {kind}:{host}", "-out", "request.pem")
        dates = ["-startdate", "200101000000Z", *(["-enddate", "200102000000Z"] if expired else ["-days", "2"])]
        self._openssl("ca", "-batch", "-notext", "-in", "request.pem", "-out", "server.pem", *dates)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "server.pem", self.folder / "server.key")
        return context

    def _request(self, key: str, subject: str, *more: str) -> None:
        curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        self._openssl("req", "-new", *curve, "-nodes", "-keyout", f"{key}.key", "-subj", f"/CN={subject}", *more)

    def _openssl(self, command: str, *arguments: str) -> None:
        words = ["openssl", command, "-config", "config", *arguments]
        subprocess.run(words, cwd=self.folder, check=True, capture_output=True)


class Request(http.server.BaseHTTPRequestHandler):
    """A connection, and the request that is being answered on it: `command`, `path` and `headers`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        pieces = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            pieces.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(pieces)

    def reply(self, body: bytes = b"", status: int = 200, headers: Optional[Headers] = None) -> None:
        """With a larger Content-Length in `headers`, the rest is the caller's to write to `wfile`, or not to."""
        self.send_response(status)
        fields: dict[str, Union[str, int]] = {"Content-Length": len(body), **(headers or {})}
        for name, value in fields.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def stall(self) -> None:
        """Says nothing more, until the client hangs up."""
        self.close_connection = True
        self.rfile.read()

    def answer(self) -> None:
        self.server.log.append((self.command, self.path, {name.lower(): v for name, v in self.headers.items()}))
        page = self.server.pages.get(urlsplit(self.path).path) or self.server.pages.get("*")
        if page:
            page(self)
        else:
            self.reply(b"no such page", 404)

    do_CONNECT = do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


Page = Callable[[Request], None]


class Server(socketserver.ThreadingTCPServer):
    """Serves `pages` by their paths, and any other path by the page `*`. They may change while it runs."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, pages: Mapping[str, Page], tls: Optional[ssl.SSLContext] = None) -> None:
        super().__init__(("127.0.0.1", 0), Request)
        self.pages = dict(pages)
        self.tls = tls
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://localhost:{self.port}"
        self.connections = 0
        # The method, the path and the headers, with names in lower case, of each request.
        self.log: list[tuple[str, str, dict[str, str]]] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections += 1
        super().process_request(request, client_address)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with self.tls.wrap_socket(request, server_side=True) if self.tls else request as connection:
                super().finish_request(connection, client_address)
        except OSError:
            pass  # The client has gone, or has refused the certificate.

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


def start(case: unittest.TestCase, pages: Mapping[str, Page], tls: Optional[ssl.SSLContext] = None) -> Server:
    """A server that stops when the test ends."""
    server = Server(pages, tls)
    case.addCleanup(server.stop)
    return server


def file(content: bytes, cut: Optional[int] = None, stall: bool = False) -> Page:
    """A page with an ETag and ranges. Asked for the whole, it hangs up after `cut` bytes, or else stalls there."""
    tag = f'"{hashlib.sha256(content).hexdigest()[:16]}"'

    def page(request: Request) -> None:
        size = len(content)
        if request.headers["Range"] and request.headers["If-Range"] in (None, tag):
            first = int(request.headers["Range"].removeprefix("bytes=").split("-")[0])
            if first >= size:
                return request.reply(b"", 416, {"Content-Range": f"bytes */{size}"})
            part = f"bytes {first}-{size - 1}/{size}"
            return request.reply(content[first:], 206, {"ETag": tag, "Content-Range": part})
        request.reply(content[:cut], 200, {"ETag": tag, "Content-Length": size})
        if cut is not None:
            request.close_connection = True
            if stall:
                request.stall()

    return page


def folder(top: Path) -> Page:
    """The page `*` of a server of static files."""

    def page(request: Request) -> None:
        path = top / request.path.lstrip("/")
        if path.is_file():
            request.reply(path.read_bytes())
        else:
            request.reply(b"no such page", 404)

    return page


def redirect(location: str, status: int = 302) -> Page:
    def page(request: Request) -> None:
        request.body()
        request.reply(b"moved", status, {"Location": location})

    return page


def proxy(request: Request) -> None:
    """The page `*` of a proxy. Whatever host is asked for, it connects to that port on loopback."""
    request.close_connection = True
    tunnel = request.command == "CONNECT"
    target = urlsplit(f"//{request.path}" if tunnel else request.path)
    with socket.create_connection(("127.0.0.1", target.port or 0)) as onward:
        if tunnel:
            request.wfile.write(b"HTTP/1.1 200 Connected\r\nVia: proxy\r\n\r\n")
        else:
            fields = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
            head = f"{request.command} {target.path} HTTP/1.1\r\n{fields}Connection: close\r\n\r\n"
            onward.sendall(head.encode() + request.body())
        while True:
            ready = select.select([request.connection, onward], [], [])[0][0]
            data = ready.recv(1 << 16)
            if not data:
                return
            (request.connection if ready is onward else onward).sendall(data)
