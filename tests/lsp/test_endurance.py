"""`lang lsp` outlives malformed messages and half-written sources, and does not grow."""

import json
import random
import re
from pathlib import Path

import harness
import lsp_case
from editor import Refused


class Protocol(lsp_case.Case):
    targets = (harness.NATIVE, harness.WINDOWS)

    def code(self, method, **params):
        with self.assertRaises(Refused) as caught:
            self.editor.request(method, **params)
        return caught.exception.code

    def test_phases(self):
        editor = self.launch("--stdio")
        self.assertEqual(self.code("workspace/symbol", query=""), -32002)
        self.assertEqual(editor.initialize(None, {})["serverInfo"]["name"], "lang")
        self.assertEqual(self.code("initialize"), -32600)
        uri = self.open("app.src", "record A { x: int }\n")
        flat = editor.request("textDocument/documentSymbol", textDocument={"uri": uri})
        self.assertEqual([(each["containerName"], each["name"]) for each in flat], [("", "A"), ("A", "x")])
        self.assertEqual(self.ask("hover", uri, "‸x")["contents"], {"kind": "plaintext", "value": "x: int"})
        self.assertIsNone(editor.request("shutdown"))
        self.assertEqual(self.code("workspace/symbol", query=""), -32600)
        editor.notify("exit")
        self.assertEqual(editor.process.wait(harness.TIMEOUT_SECONDS), 0)

    def test_the_end_of_input_ends_it(self):
        self.call("lang", "lsp", input="Content-Length: 100\r\n\r\n{", status=1, stdout="")

    def test_malformed_messages(self):
        self.start()
        editor, uri = self.editor, self.open("app.src", "fn main() { print(1) }\n")
        for body, code in {
            b"{": -32700,
            b"": -32700,
            b'{"id": 1, "method": "\xff"}': -32700,
            b"[" * 5000: -32700,
            b"[]": -32600,
            b'{"id": 1}': -32600,
            b'{"id": 1, "method": 2}': -32600,
            b'{"id": {}, "method": "shutdown"}': -32600,
            b'{"id": "a", "method": "nothing"}': -32601,
            b'{"id": 1, "method": "textDocument/hover"}': -32602,
            b'{"id": 1, "method": "textDocument/hover", "params": {"textDocument": 3}}': -32602,
        }.items():
            editor.send_body(body)
            self.assertEqual(editor.response()["error"]["code"], code, body[:50])
        for header in [b"Content-Length: x", b"Content-Length: -1", b"Content-Length: 99999999999", b"Other: 1"]:
            editor.send_bytes(header + b'\r\n\r\n{"lost": 1}')
            self.assertEqual(editor.response()["error"]["code"], -32700, header)
        editor.notify("$/cancelRequest", id=1)
        editor.notify("textDocument/didChange", textDocument=5)
        far = {"line": 1 << 40, "character": -3}
        self.assertIsNone(editor.request("textDocument/hover", textDocument={"uri": uri}, position=far))
        absent = {"uri": self.uri("absent.src")}
        self.assertEqual(self.code("textDocument/hover", textDocument=absent, position=far), -32803)
        self.assertIn("$.params.textDocument", editor.logged.pop())

        body = json.dumps({"id": "é", "method": "workspace/symbol", "params": {"query": "main"}}).encode()
        for byte in b"content-type: x\r\ncontent-length:%d\r\n\r\n%b" % (len(body), body):
            editor.send_bytes(bytes([byte]))
        answer = editor.response()
        self.assertEqual((answer["id"], answer["result"][0]["name"]), ("é", "main"))


class CutOff(lsp_case.Case):
    """Each source is cut off at seeded places, in its own folder, so that it has its imports and its other parts."""

    def cut(self, folder):
        self.start(root=None)
        paths = sorted((harness.ROOT / folder).rglob("*.src"))
        self.assertGreater(len(paths), 15)
        offers = 0
        for path in paths:
            uri, text = path.as_uri(), path.read_text(encoding="utf-8")
            self.editor.open(uri, text)
            # Some examples are built with -I.
            self.assertFalse([each for each in self.editor.diagnostics(uri) if "cannot find" not in each["message"]])
            choose = random.Random(path.name)
            # Half of the cuts follow a dot, where there is most to offer.
            dots = [found.end() for found in re.finditer(r"\w\.", text)] or [0]
            count = 8 if harness.ALL else 2
            cuts = choose.choices(range(len(text)), k=count) + choose.choices(dots, k=count)
            for cut in sorted(cuts, reverse=True):
                with self.subTest(path=path, cut=cut):
                    self.editor.splice(uri, cut, len(self.editor.texts[uri]), "")
                    offers += bool(self.editor.ask("completion", uri, cut)["items"])
                    self.editor.ask("hover", uri, max(cut - 2, 0))
            self.editor.open(uri, text)
            self.editor.close(uri)
        self.assertGreater(offers, len(paths))

    def test_portable_modules(self):
        self.cut("stdlib")

    def test_platform_modules(self):
        self.cut("platform")

    def test_examples(self):
        self.cut("examples")


class Memory(lsp_case.Case):
    # A sanitizer holds back what is freed.
    skip = ("sanitized", "stress", "emulated")
    slow = True

    def resident_kib(self):
        status = Path(f"/proc/{self.editor.process.pid}/status")
        if not status.exists():
            self.skipTest("this system has no /proc")
        return int(re.search(r"VmRSS:\s*(\d+)", status.read_text(encoding="utf-8"))[1])

    def test_is_flat_over_10000_edits(self):
        client = "import lib\n\nfn main() { print(lib.name()) }\n"
        self.start({"app.src": client})
        uri = self.open("lib.src", "import none0\n\npub fn name() -> int { 1 }\n")
        sizes = []
        for edit in range(11_000):
            # New names each time, so that nothing which is kept by name goes unseen.
            text = f"import none{edit}\n\n" * (edit % 2) + f"pub fn name{edit if edit % 3 else ''}() -> int {{ 1 }}\n"
            self.editor.splice(uri, 0, len(self.text(uri)), text + "// " + "-" * 2000)
            self.editor.diagnostics(uri)
            if edit % 50 == 0:
                self.ask("completion", uri, "{ ‸1")
                self.editor.notify("textDocument/didSave", textDocument={"uri": uri})
            if edit in (999, 10_999):
                sizes.append(self.resident_kib())
        # The heap swings by up to 3 MiB between collections. To keep only the text of each edit would take 20.
        self.assertLess(sizes[1] - sizes[0], 6 * 1024, sizes)
