"""An editor's side of the Language Server Protocol, for the tests of `lang lsp` and for bench/lsp."""

import json
import queue
import subprocess
import threading
from pathlib import Path
from typing import Any, Callable, Mapping, Optional, Sequence

Json = Any
WAIT_SECONDS = 120
CAPABILITIES = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    }
}


class Refused(Exception):
    """The server has answered with an error."""

    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.code = error["code"]


def position(text: str, offset: int) -> Json:
    """Where the character at `offset` is, in UTF-16 units."""
    before = text[:offset]
    return {"line": before.count("\n"), "character": len(before.rpartition("\n")[2].encode("utf-16-le")) // 2}


def offset(text: str, place: Json) -> int:
    lines = text.split("\n")
    line = "".join(lines[place["line"]:][:1])
    before = line.encode("utf-16-le")[: 2 * place["character"]].decode("utf-16-le")
    return sum(len(earlier) + 1 for earlier in lines[: place["line"]]) + len(before)


def excerpt(text: str, span: Json) -> str:
    return text[offset(text, span["start"]):offset(text, span["end"])]


def edited(text: str, edits: Json) -> str:
    for edit in sorted(edits, key=lambda edit: -offset(text, edit["range"]["start"])):
        span = edit["range"]
        text = text[: offset(text, span["start"])] + edit["newText"] + text[offset(text, span["end"]):]
    return text


class Editor:
    """Starts a server, and keeps the text of the documents that it opens. Those are named by their URIs."""

    def __init__(self, command: Sequence[Any], cwd: Path, env: Optional[Mapping[str, str]] = None) -> None:
        self.process = subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.inbox: "queue.Queue[Json]" = queue.Queue()
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.published: dict[str, Json] = {}
        self.logged: list[str] = []
        self.requests = 0
        self.reader = threading.Thread(target=self.read_all, daemon=True)
        self.reader.start()

    def read_all(self) -> None:
        stream = self.process.stdout
        assert stream
        with stream:
            while header := stream.readline():
                while stream.readline().strip():
                    pass
                self.inbox.put(json.loads(stream.read(int(header.removeprefix(b"Content-Length: ")))))
        self.inbox.put(None)

    def send_bytes(self, data: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send_body(self, body: bytes) -> None:
        self.send_bytes(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def send(self, **fields: Json) -> None:
        self.send_body(json.dumps({"jsonrpc": "2.0", **fields}).encode())

    def notify(self, method: str, **params: Json) -> None:
        self.send(method=method, params=params)

    def receive(self) -> Json:
        message = self.inbox.get(timeout=WAIT_SECONDS)
        if message is None:
            raise EOFError(f"the server has ended with status {self.process.wait()}")
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif message.get("method") == "window/logMessage":
            self.logged.append(message["params"]["message"])
        elif "method" in message and "id" in message:
            self.send(id=message["id"], result=None)
        return message

    def response(self) -> Json:
        while "method" in (message := self.receive()):
            pass
        return message

    def request(self, method: str, **params: Json) -> Json:
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        message = self.response()
        assert message["id"] == self.requests, message
        if "error" in message:
            raise Refused(message["error"])
        return message["result"]

    def initialize(self, root: Optional[str], capabilities: Json = CAPABILITIES) -> Json:
        result = self.request("initialize", processId=None, rootUri=root, capabilities=capabilities)
        self.notify("initialized")
        return result

    def open(self, uri: str, text: str, language: str = "lang") -> None:
        self.texts[uri] = text
        self.versions[uri] = self.versions.get(uri, 0) + 1
        document = {"uri": uri, "languageId": language, "version": self.versions[uri], "text": text}
        self.notify("textDocument/didOpen", textDocument=document)

    def close(self, uri: str) -> None:
        del self.texts[uri]
        self.notify("textDocument/didClose", textDocument={"uri": uri})

    def splice(self, uri: str, start: int, end: int, new: str) -> None:
        text = self.texts[uri]
        self.texts[uri] = text[:start] + new + text[end:]
        self.versions[uri] += 1
        change = {"range": {"start": position(text, start), "end": position(text, end)}, "text": new}
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[change])

    def replace(self, uri: str, old: str, new: str) -> None:
        start = self.texts[uri].index(old)
        self.splice(uri, start, start + len(old), new)

    def ask(self, method: str, uri: str, at: int, **params: Json) -> Json:
        place = position(self.texts[uri], at)
        return self.request(f"textDocument/{method}", textDocument={"uri": uri}, position=place, **params)

    def diagnostics(self, uri: str, accept: Callable[[Json], Any] = lambda _: True) -> Json:
        """Waits for diagnostics that are accepted, and of the present text if the document is open."""
        while True:
            last = self.published.get(uri)
            current = last and (uri not in self.texts or last.get("version") == self.versions[uri])
            if last and current and accept(last["diagnostics"]):
                return last["diagnostics"]
            self.receive()

    def finish(self) -> int:
        """Ends the session as the protocol says, and gives the exit status."""
        self.request("shutdown")
        self.notify("exit")
        return self.process.wait(WAIT_SECONDS)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.reader.join()
        try:
            assert self.process.stdin
            self.process.stdin.close()
        except BrokenPipeError:
            pass
