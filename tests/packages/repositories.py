"""A test case with a home of its own, and short ways to make projects and repositories in it."""

import gzip
import hashlib
import io
import re
import tarfile
from pathlib import Path
from typing import Any, Mapping, Optional, Union

import harness
import servers


def snapshot(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def need(version: str, source: str = "../repo", more: str = "") -> str:
    return f'{{ version = "{version}", from = "{source}"{more and ", "}{more} }}'


class Case(harness.Case):
    skip = ["stress"]

    def setUp(self) -> None:
        super().setUp()
        self.app, self.repo, self.cache = self.folder / "app", self.folder / "repo", self.folder / "cache"
        self.env = servers.environment()
        self.env.update(LANG_CACHE=self.cache, LANG_BIN=self.folder / "bin", XDG_DATA_HOME=self.folder / "data")
        self.env.update(LANG_RUNTIMES=None, LANG_RUNTIMES_KEY=None)

    def lang(self, *words: harness.Word, at: str = "app", **checks: Any) -> harness.Result:
        return self.call("lang", *words, cwd=self.folder / at, env=self.env, **checks)

    def refused(self, *words: harness.Word, why: Union[str, list[str]], at: str = "app") -> harness.Result:
        """Runs a command that must fail for this reason, and change nothing outside the cache."""

        def state() -> dict[Path, bytes]:
            return {path: data for path, data in snapshot(self.folder).items() if not path.is_relative_to(self.cache)}

        before = state()
        result = self.lang(*words, at=at, status=1, stderr=why)
        self.assertEqual(state(), before)
        return result

    def project(self, name: str, version: str, source: str, needs: Optional[Mapping[str, str]] = None) -> None:
        """Writes a project of one module, which is a program if that has a `main`."""
        main = "fn main(" in source
        lines = [f'name = "{name}"', f'version = "{version}"', *['main = "main"'] * main, "[needs]"]
        lines += [f"{key} = {value}" for key, value in (needs or {}).items()]
        self.write(f"{name}/lang.toml", "\n".join(lines) + "\n")
        self.write(f"{name}/{'main' if main else name}.src", source)
        (self.folder / name / "lang.lock").unlink(missing_ok=True)

    def library(self, name: str, version: str, *options: str, to: str = "../repo", **needs: str) -> None:
        """Publishes a library whose `about()` gives its version, and then those of the packages that it needs."""
        imports = "".join(f"import {other}\n" for other in needs)
        inner = "".join(f"(${{{other}.about()}})" for other in needs)
        source = f'{imports}pub fn about() -> string {{ "{name} {version}{inner}" }}'
        self.project(name, version, source, {key: text if "{" in text else need(text) for key, text in needs.items()})
        self.lang("publish", to, *options, at=name)

    def program(self, *imports: str, **needs: str) -> None:
        """Writes `app`, which prints `about()` of each package."""
        names = [*imports, *needs]
        body = "".join(f"print({name}.about())\n" for name in names)
        source = "".join(f"import {name}\n" for name in names) + f"fn main() {{\n{body}}}"
        self.project("app", "1.0.0", source, {key: text if "{" in text else need(text) for key, text in needs.items()})

    def forge(self, name: str, version: str, manifest: str) -> None:
        """Lists in `repo` a tarball that holds just a manifest, as `lang publish` might not."""
        plain = io.BytesIO()
        with tarfile.open(fileobj=plain, mode="w", format=tarfile.USTAR_FORMAT) as archive:
            member = tarfile.TarInfo("lang.manifest")
            member.size = len(manifest.encode())
            archive.addfile(member, io.BytesIO(manifest.encode()))
        content = self.write(f"repo/{name}-{version}.tar.gz", gzip.compress(plain.getvalue())).read_bytes()
        with open(self.repo / "index.toml", "a", encoding="utf-8") as index:
            digest = hashlib.sha256(content).hexdigest()
            index.write(f'[[package]]\nname = "{name}"\nversion = "{version}"\nsha256 = "{digest}"\n')

    def locked(self) -> list[str]:
        text = (self.app / "lang.lock").read_text(encoding="utf-8")
        return [" ".join(pair) for pair in re.findall(r'name = "(.*)"\nversion = "(.*)"', text)]

    def serve(self, secure: bool = False) -> servers.Server:
        """Puts the test's folder behind a web server."""
        authority = servers.Authority(self.folder) if secure else None
        self.env.update(servers.environment(authority))
        return servers.start(self, {"*": servers.folder(self.folder)}, authority.issue() if authority else None)
