"""A test case that has a running `lang lsp`. In the text of a place, `‸` stands for the cursor."""

from pathlib import Path
from typing import Any, Optional
from urllib.parse import unquote

import harness
from editor import Editor, Json, excerpt


class Case(harness.Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment = {"LANG_CACHE": self.native_path(self.folder / ".cache")}

    def native_path(self, path: Path) -> str:
        return f"Z:{path}" if self.target.windows else str(path)

    def uri(self, name: Any) -> str:
        """Spelled as VS Code does, with a small drive letter and its colon escaped."""
        return (self.folder / name).as_uri().replace("file://", "file:///z%3A" if self.target.windows else "file://")

    def path(self, uri: str) -> Path:
        path = unquote(uri.removeprefix("file://"))
        return Path(path[len("/z:"):] if self.target.windows else path)

    def launch(self, *arguments: str) -> Editor:
        command = [*self.target.command("lang"), "lsp", *arguments]
        self.editor = Editor(command, self.folder, self.target.environment(self.environment))
        self.addCleanup(self.editor.stop)
        return self.editor

    def start(self, files: Optional[dict[str, str]] = None, *arguments: str, root: Optional[str] = "") -> None:
        """Saves the files and starts a session, which must later end well and have logged nothing."""
        for name, text in (files or {}).items():
            self.write(name, text)
        editor = self.launch(*arguments)
        editor.initialize(None if root is None else self.uri(root))
        self.addCleanup(lambda: self.assertEqual((editor.finish(), editor.logged), (0, [])))

    def open(self, name: str, text: Optional[str] = None) -> str:
        self.editor.open(self.uri(name), (self.folder / name).read_bytes().decode() if text is None else text)
        return self.uri(name)

    def text(self, uri: str) -> str:
        return self.editor.texts[uri] if uri in self.editor.texts else self.path(uri).read_text(encoding="utf-8")

    def ask(self, method: str, uri: str, place: str, **params: Json) -> Json:
        at = self.editor.texts[uri].index(place.replace("‸", "")) + place.index("‸")
        return self.editor.ask(method, uri, at, **params)

    def problems(self, uri: str, count: Optional[int] = None) -> list[tuple[str, str]]:
        """The text that each diagnostic marks, and its message. With `count`, it waits until there are so many."""
        found = self.editor.diagnostics(uri, lambda found: count in (None, len(found)))
        return [(excerpt(self.text(uri), each["range"]), each["message"]) for each in found]

    def line_at(self, location: Json) -> tuple[str, str]:
        """The name of a location's file, and its line, with the range in «»."""
        text, span = self.text(location["uri"]), location["range"]
        line = text.split("\n")[span["start"]["line"]]
        start, end = span["start"]["character"], span["end"]["character"]
        return self.path(location["uri"]).name, f"{line[:start]}«{line[start:end]}»{line[end:]}".strip()
