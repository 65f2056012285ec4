"""What the tests of examples/feeds share: its tarball, archives to install, and a second opinion on digests.

A tree is a dict from paths to contents. A path that ends in `*` is executable, and a `str` is a link's target.
"""

import base64
import hashlib
import io
import shutil
import tarfile
import tempfile
import unittest
from pathlib import Path
from typing import Any, Collection, Mapping, Union

import harness
import servers

NAMESPACE = "http://zero-install.sourceforge.net/2004/injector/interface"
MODIFIED = 1_600_000_000
Tree = Mapping[str, Union[bytes, str]]


def tarball(tree: Tree, compression: str = "gz") -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode=f"w:{compression}") as archive:
        for name, content in tree.items():
            entry = tarfile.TarInfo(name.rstrip("*"))
            entry.mode, entry.mtime = 0o755 if name.endswith("*") else 0o644, MODIFIED
            if isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
                archive.addfile(entry)
            else:
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return output.getvalue()


def digest_of(tree: Tree, undated: Collection[str] = ()) -> str:
    def order(name: str) -> list[tuple[int, bytes]]:
        *folders, last = name.rstrip("*").encode().split(b"/")
        return [*((1, folder) for folder in folders), (0, last)]

    lines: dict[str, str] = {}
    for name in sorted(tree, key=order):
        path, content = name.rstrip("*"), tree[name]
        *folders, last = path.split("/")
        for depth in range(len(folders)):
            folder = "/".join(folders[:depth + 1])
            lines.setdefault(folder, f"D /{folder}\n")
        data = content.encode() if isinstance(content, str) else content
        kind = "S" if isinstance(content, str) else "X" if name.endswith("*") else "F"
        time = "" if kind == "S" else "0 " if path in undated else f"{MODIFIED} "
        lines[path] = f"{kind} {hashlib.sha256(data).hexdigest()} {time}{len(data)} {last}\n"
    return name_of("".join(lines.values()).encode())


def name_of(manifest: bytes) -> str:
    return "sha256new_" + base64.b32encode(hashlib.sha256(manifest).digest()).decode().rstrip("=")


def xml(body: str, uri: str = "") -> str:
    where = f' uri="{uri}"' if uri else ""
    return f'<interface xmlns="{NAMESPACE}"{where}><name>Demo</name><summary>a test</summary>\n{body}</interface>'


class Example(harness.Case):
    """Runs the one tarball that the native build packs, under --safe. The same sources give the same bytes."""

    targets: tuple[str, ...] = (harness.NATIVE, "linux-x86_64-musl", harness.WINDOWS)
    shared: Path
    authority: Union[servers.Authority, None] = None

    @classmethod
    def setUpClass(cls) -> None:
        cls.shared = Path(tempfile.mkdtemp(prefix="lang-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.shared)
        for source in (harness.ROOT / "examples/feeds").glob("*.src"):
            shutil.copyfile(source, cls.shared / source.name)
        result = harness.native.run("lang", "pack", "feeds.src", "-o", "feeds.tar.gz", cwd=cls.shared)
        if "built without it" in result.stderr + cls.target.run("langrun", "feeds.tar.gz", cwd=cls.shared).stderr:
            raise unittest.SkipTest("the runtime lacks an optional library")
        assert result.status == 0 and "warning" not in result.stderr, result

    @property
    def store(self) -> Path:
        """That of `--home home`."""
        return self.folder / "home/0install.net/implementations"

    def variables(self) -> harness.Environment:
        own: harness.Environment = {"XDG_CACHE_HOME": self.folder / "cache", "HOME": self.folder}
        return {**servers.environment(self.authority), **own, "LIBS": "old", "MODE": None, "TZ": "EST5"}

    def feeds(self, *arguments: harness.Word, **checks: Any) -> harness.Result:
        return self.call("langrun", "--safe", self.shared / "feeds.tar.gz", *arguments, env=self.variables(), **checks)

    def feed(self, name: str, body: str) -> Path:
        return self.write(name, xml(body))

    def sound_store(self, drafts: bool = False) -> list[str]:
        """Checks each implementation's files against its manifest, and that against its name. Gives the names."""
        names = sorted(path.name for path in self.store.glob("*") if not (drafts and path.name.startswith(".")))
        for name in names:
            root = folder = self.store / name
            manifest = (root / ".manifest").read_bytes()
            self.assertEqual(name_of(manifest), name)
            lines = manifest.decode().splitlines()
            self.assertEqual(len(list(root.rglob("*"))), len(lines) + 1)
            for line in lines:
                if line.startswith("D "):
                    folder = root / line[3:]
                elif not line.startswith("S "):
                    _, expected, time, _, last = line.split(" ", 4)
                    file = folder / last
                    self.assertEqual((hashlib.sha256(file.read_bytes()).hexdigest(), int(file.stat().st_mtime)),
                                     (expected, int(time)))
        return names
