"""std.http against servers on loopback. tests/library/platform/http.src has the cases that need no TLS or process."""

import os
import random
import socket
import struct
import time
from pathlib import Path

import harness
import servers
from fetching import CONTENT, HELLO, Client


def raw(*pieces, gap=0.0):
    """A page that sends these bytes and hangs up."""

    def page(request):
        request.close_connection = True
        for piece in pieces:
            request.wfile.write(piece)
            time.sleep(gap)

    return page


class Requests(Client):
    def test_connections_are_kept(self):
        for tls in None, self.tls:
            site = servers.start(self, {"/": HELLO, "/old": servers.redirect("/")}, tls)
            self.assertEqual(self.fetch("get", site.url, site.url + "/old", site.url), ["hello"] * 3)
            self.assertEqual(site.connections, 1)

    def test_a_kept_connection_may_have_died(self):
        site = servers.start(self, {"/": raw(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi")})
        self.assertEqual(self.fetch("get", *[site.url] * 20), ["hi"] * 20)

    def test_bad_certificates(self):
        issued = [
            self.authority.issue("other.invalid"),
            self.authority.issue(expired=True),
            servers.Authority(self.folder, "stranger").issue(),
        ]
        sites = [servers.start(self, {"/": HELLO}, tls) for tls in issued]
        self.assert_lines(
            self.fetch("get", *[site.url for site in sites]),
            r"^BadCertificate: cannot fetch https://localhost:\d+: the certificate is for another host name",
            "^BadCertificate: .*the certificate has expired",
            "^BadCertificate: .*the certificate is not trusted; SSL_CERT_FILE",
        )
        self.assertEqual([site.log for site in sites], [[], [], []])

    def test_certificates_for_addresses(self):
        sites = [servers.start(self, {"/": HELLO}, self.authority.issue(f"127.0.0.{n}")) for n in (1, 2)]
        lines = self.fetch("get", *[f"https://127.0.0.1:{site.port}" for site in sites])
        self.assert_lines(lines, "^hello$", "^BadCertificate: .*another host name")

    def test_whom_to_trust(self):
        site = servers.start(self, {"/": HELLO}, self.tls)
        for name in None, "":
            lines = self.fetch("get", site.url, env={"SSL_CERT_FILE": name})
            self.assert_lines(lines, "^BadCertificate: .*not trusted")
        self.assert_lines(self.fetch("get", site.url, env={"SSL_CERT_FILE": "none.pem"}), "^Failed: .*SSL_CERT_FILE")
        self.write("é b.pem", self.authority.certificate.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.fetch("get", site.url, env={"SSL_CERT_FILE": "é b.pem"}), ["hello"])

    def test_bad_redirects(self):
        plain = servers.start(self, {"/": HELLO})
        places = {"/down": plain.url, "/file": "file:///a", "/bad": "http://localhost:x/", "/loop": "/loop"}
        site = servers.start(self, {path: servers.redirect(to) for path, to in places.items()}, self.tls)
        self.assert_lines(
            self.fetch("get", *[site.url + path for path in places]),
            "^BadRedirect: .*which is plain HTTP",
            "^BadRedirect: .*file:///a, which is not http",
            "^BadRedirect: .*invalid URL",
            "^BadRedirect: .*too many redirects",
        )
        self.assertEqual(plain.connections, 0)

    def test_credentials_stay_with_their_host(self):
        site, other = servers.start(self, {"/end": HELLO}), servers.start(self, {})
        by_address = f"http://127.0.0.1:{site.port}"
        site.pages["/1"] = servers.redirect(site.url + "/2")
        site.pages["/away"] = servers.redirect(site.url + "/end")
        other.pages["/away"] = site.pages["/away"]
        for away in other.url, by_address:
            site.pages["/2"] = servers.redirect(away + "/away")
            for mode, user in ("private", ""), ("get", "me:word@"):
                site.log = other.log = log = []
                lines = self.fetch(mode, site.url.replace("//", "//" + user) + "/1")
                self.assertEqual(lines, ["hello" if user else site.url + "/end"])
                secret = "Basic bWU6d29yZA==" if user else "secret"
                self.assertEqual([headers.get("authorization") for _, _, headers in log], [secret, secret, None, None])
                if not user:
                    self.assertEqual([headers.get("cookie") for _, _, headers in log], ["a=b", "a=b", None, None])
                    self.assertEqual([headers.get("x-api-key") for _, _, headers in log], ["k", "k", None, None])
                    self.assertEqual(log[-1][2]["x-other"], "1")

    def test_proxies(self):
        plain, secure = servers.start(self, {"/": HELLO}), servers.start(self, {"/": HELLO}, self.tls)
        proxy = servers.start(self, {"*": servers.proxy})
        env = {"http_proxy": proxy.url, "https_proxy": proxy.url.replace("//", "//me:word@")}
        self.assertEqual(self.fetch("get", plain.url + "/", secure.url, env=env), ["hello"] * 2)
        self.assertEqual(self.fetch("get", plain.url, env={**env, "no_proxy": "localhost"}), ["hello"])
        asked = [("GET", plain.url + "/"), ("CONNECT", f"localhost:{secure.port}")]
        self.assertEqual([entry[:2] for entry in proxy.log], asked)
        self.assertIn("proxy-authorization", proxy.log[1][2])
        self.assertNotIn("proxy-authorization", secure.log[0][2])
        proxy.pages["*"] = lambda request: request.reply(b"no", 403)
        self.assert_lines(self.fetch("get", secure.url, env=env), "^Failed: .*the proxy .* refused .*403")

    def test_broken_answers(self):
        def reset(request):
            request.reply(b"start", 200, {"Content-Length": 10})
            request.close_connection = True
            request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            time.sleep(0.1)
            os.close(request.connection.detach())

        def unmeasured(request):
            raw(b"HTTP/1.0 200 OK\n\nto the end")(request)
            if request.server.tls:
                # It says that it has finished, and hangs up without an answer.
                request.connection.setblocking(False)
                request.connection.unwrap()

        chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"
        cases = [
            (servers.file(CONTENT, cut=600_000), "^Failed: .*the body was cut short"),
            (raw(chunked), "^Failed: .*the body was cut short"),
            (reset, "^Failed: .*the body was cut short"),
            (raw(), "^Failed: .*closed the connection before it had answered"),
            (raw(b"HTTP/1.1 200 OK\r\nA: b\r\n"), "^Failed: .*closed the connection before it had answered"),
            (raw(b"SSH-2.0-server\r\n"), "^Failed: .*not valid HTTP"),
            (raw(b"HTTP/1.1 200 OK\r\n" + b"A: b\r\n" * 50_000), "^Failed: .*headers are larger"),
            (raw(b"HTTP/1.1 100 Continue\r\n\r\n" * 20_000), "^Failed: .*headers are larger"),
            (raw(chunked + b"0\r\nTrailer: 1\r\n\r\n"), "^hi$"),
            (unmeasured, "^to the end$"),
        ]
        for tls in None, self.tls:
            site = servers.start(self, {f"/{n}": page for n, (page, _) in enumerate(cases)}, tls)
            lines = self.fetch("get", *[site.url + path for path in site.pages])
            wanted = [want for _, want in cases]
            if tls and self.target.windows and self.target.runner:
                # Under Wine the proper end of a TLS stream is taken for a cut.
                wanted[-1] += "|^Failed: .*the body was cut short"
            self.assert_lines(lines, *wanted)

    def test_mangled_answers_give_only_http_errors(self):
        """The redirect's target is never mangled into a host, since no edit adds a slash or a colon."""
        heads = [
            b'206 Part\r\nETag: "1"\r\nContent-Range: bytes 2-4/5\r\nContent-Length: 3\r\n\r\nllo',
            b'200 OK\r\nETag: "1"\r\nLast-Modified: then\r\n and\r\nContent-Length: 5\r\n\r\nhe',
            b"200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
            b"302 Found\r\nLocation: a?b\r\n\r\n",
        ]
        chance = random.Random(2)

        def page(request):
            answer = bytearray(b"HTTP/1.1 " + chance.choice(heads))
            for _ in range(chance.randrange(3)):
                at = chance.randrange(len(answer))
                end = at + chance.randrange(3)
                answer[at:end] = chance.choice([b"", b"\0", b"\n", b"\r", b" ", b"-", b"0", b"9" * 20, b"\xff"])
            raw(answer)(request)

        self.assertEqual(len(self.fetch("save", servers.start(self, {"*": page}).url, *["out"] * 300)), 300)

    def test_no_server(self):
        plain = servers.start(self, {"/": raw()})
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            refused = f"http://me:word@127.0.0.1:{unused.getsockname()[1]}/"
            lines = self.fetch("get", refused, plain.url.replace("http", "https"))
            for proxy in refused, "http://me:word@127.0.0.1:x":
                lines += self.fetch("get", plain.url, env={"http_proxy": proxy})
        self.assert_lines(
            lines,
            r"^Failed: cannot fetch http://127.0.0.1:\d+/: cannot connect to the server: connection refused",
            "^Failed: .*no secure connection",
            "^Failed: .*cannot connect to the proxy that the environment names: connection refused",
            "^Failed: .*the proxy that the environment names is not a valid URL",
        )
        self.assertNotIn("word", str(lines))

    def test_uploads(self):
        def same(request):
            request.reply(b"same" if request.body() == CONTENT * 8 else b"differs")

        def refuse(request):
            request.reply(b"too large", 413)
            request.stall()

        def early(request):
            request.reply(b"", 200, {"Content-Length": 4})
            request.wfile.write(b"same" if request.body() == CONTENT * 8 else b"diff")

        self.write("data", CONTENT * 8)
        site = servers.start(self, {"/same": same, "/refuse": refuse, "/early": early}, self.tls)
        for path, answer in ("/same", "200 same"), ("/refuse", "413 too large"), ("/early", "200 same"):
            self.assertEqual(self.fetch("upload", site.url + path, "data"), [answer])

    def test_workers(self):
        """Each ends with a response unread and a request under way."""
        pages = {"/": HELLO, "/large": servers.file(CONTENT), "/silent": servers.Request.stall}
        lines = self.fetch("workers", servers.start(self, pages, self.tls).url)
        self.assertEqual(lines[0], '["1 hello", "2 hello", "3 hello"]')
        self.assertRegex(lines[1], "^cannot copy .*http.Response")


class Waiting(Client):
    # Their limits are too short for these.
    skip = ("stress", "emulated")

    def test_silence(self):
        answer = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
        drip = raw(*[bytes([byte]) for byte in answer[17:24]], answer[24:], gap=0.2)
        pages = {"/body": servers.file(CONTENT, cut=10, stall=True)}
        pages["/drip"] = lambda request: (request.wfile.write(answer[:17]), drip(request))
        site = servers.start(self, pages)
        with socket.create_server(("127.0.0.1", 0)) as deaf:
            handshake = f"https://localhost:{deaf.getsockname()[1]}"
            children = [self.start("impatient", url) for url in (handshake, site.url + "/body", site.url + "/drip")]
            lines = [line for child in children for line in self.finish(child)]
        self.assert_lines(lines, "^TimedOut: .*silent for 1.0 seconds", "^TimedOut: ", "^hi$")

    def test_a_slow_source_is_no_silence(self):
        site = servers.start(self, {"/": lambda request: request.reply(request.body())})
        self.assertEqual(self.fetch("slow-upload", site.url), ["ab"])

    def test_a_slow_reader_holds_the_server_back(self):
        sent = []

        def large(request):
            request.reply(b"", 200, {"Content-Length": 100 * len(CONTENT)})
            for _ in range(100):
                sent.append(request.wfile.write(CONTENT))

        child = self.start("dawdle", servers.start(self, {"/": large}, self.tls).url)
        self.until_pause(child)
        self.assertLess(len(sent), 50)
        self.assertEqual(self.finish(child), [str(100 * len(CONTENT))])

    def holding(self):
        """A page that never ends, and the list of those who are still listening to it."""
        listeners = []

        def page(request):
            listeners.append(request)
            try:
                if request.path != "/silent":
                    request.reply(b"start", 200, {"Content-Length": 10})
                request.stall()
            finally:
                listeners.remove(request)

        return page, listeners

    def test_dropped_responses_are_limited(self):
        page, listeners = self.holding()
        site = servers.start(self, {"/": page, "/small": HELLO})
        child = self.start("drop", site.url, site.url + "/small")
        self.assertEqual(self.until_pause(child), ["true"])
        harness.wait_until(lambda: len(listeners) == 100)
        self.assert_lines(self.finish(child), "^hello$", "^Failed: .*the oldest of 100 responses that were left unread")

    def test_each_task_may_have_a_response(self):
        site = servers.start(self, {"/": servers.file(CONTENT)})
        self.assertEqual(self.fetch("crowd", site.url), [f"Set({len(CONTENT)})"])

    def test_cancelling_hangs_up(self):
        page, listeners = self.holding()
        site = servers.start(self, {"*": page})
        child = self.start("cancel", site.url + "/silent", site.url + "/body")
        self.assertEqual(self.until_pause(child), ["gave up"] * 2)
        harness.wait_until(lambda: not listeners)
        self.finish(child)


RESOLVER = """
#include <netdb.h>
#include <unistd.h>
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found)
{
    while (name[0] == 's')
        pause();
    return EAI_NONAME;
}
"""


class Posix(Client):
    skip = ("win32",)

    def test_a_child_inherits_no_connection(self):
        if not os.path.isdir("/proc/self/fd"):
            self.skipTest("there is no /proc")
        inodes = []

        def page(request):
            inodes.extend(f"[{line.split()[9]}]" for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
            request.reply()

        lines = self.fetch("child", servers.start(self, {"/": page}).url, "ls", "-l", "/proc/self/fd/")
        self.assertGreater(len(lines), 3)
        self.assertEqual([line for line in lines if line.split(":")[-1] in inodes], [])


class Names(Client):
    """The resolver is a stand-in, and the names are too long for DNS to carry, so no look-up leaves this machine."""

    targets = (harness.NATIVE,)
    skip = ("win32", "static", "sanitized", "emulated")

    def test_names(self):
        harness.need("cc")
        if os.uname().sysname != "Linux":
            self.skipTest("the stand-in is for Linux")
        library = self.folder / "resolver.so"
        self.tool("cc", "-shared", "-fPIC", "-o", library, self.write("resolver.c", RESOLVER))
        env = {"LD_PRELOAD": library}
        self.assertIn("resolver.so", self.call("langrun", env={**env, "LD_TRACE_LOADED_OBJECTS": "1"}).stdout)
        unknown, slow = (f"http://{letter * 70}.invalid/" for letter in "us")
        lines = self.fetch("get", unknown, f"http://{'u' * 70}%20/", env=env)
        self.assert_lines(lines, "^Failed: .*the host's name is unknown", "^Invalid: .*the host .* is not valid")
        self.assertEqual(self.fetch("cancel", slow, env=env), ["gave up", "paused"])
