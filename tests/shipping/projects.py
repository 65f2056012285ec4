"""What the tests of scopes share: projects that need each other by path, and the tarballs made of them."""

import json
from pathlib import Path
from typing import Any, Mapping, Sequence

import harness
import shipping

# Each has a private `util` and an asset of one name, so that any mix-up shows.
SEMVER = """
import std.assets
import util
pub import util.{Version}

pub fn parse(text: string) -> Version { Version(text.len()) }
pub fn about() -> string { "semver MARK ${util.who()} ${assets.text("name.txt")}" }
"""
UTIL = """
pub record Version {
    size: int
    fn show(self) -> string { "v${self.size}" }
}
pub record Invalid: Error { fn message(self) -> string { "invalid" } }
pub fn who() -> string { "OWNER's util" }
"""
STORE = """
import semver
import util

pub fn latest() -> semver.Version { semver.parse("abc") }
pub fn size(version: semver.Version) -> int { version.size }
pub fn about() -> string { "store ${util.who()}, ${semver.about()}" }
"""
APP = """
import semver
import std.assets
import util

fn main() { print("${util.who()} ${assets.text("name.txt")}, ${semver.about()}") }
"""


def output(version: str) -> str:
    """What APP prints with this version of semver."""
    return f"app's util app, semver {version} semver's util semver\n"


class Case(shipping.Case):
    def project(self, folder: str, version: str, files: Mapping[str, str], needs: Sequence[str] = (),
                may: Sequence[str] = ()) -> Path:
        """`folder` is NAME or NAME-ANYTHING, and so is each need. It is a program if it has a main.src."""
        name = folder.split("-")[0]
        lines = [f'name = "{name}"', f'version = "{version}"', 'main = "main"' * ("main.src" in files), "[needs]"]
        lines += [f'{need.split("-")[0]} = {{ path = "../{need}", may = {json.dumps(may)} }}' for need in needs]
        own = {"util.src": UTIL.replace("OWNER", name), "assets/name.txt": name, "lang.toml": "\n".join(lines) + "\n"}
        for path, content in {**own, **files}.items():
            self.write(f"{folder}/{path}", content)
        return self.folder / folder

    def semver(self, version: str, more: str = "", needs: Sequence[str] = (), **files: str) -> str:
        """Makes the folder semver-VERSION, and gives its name. In the names of `files`, `_` stands for a dot."""
        sources = {name.replace("_", "."): text for name, text in files.items()}
        self.project(f"semver-{version}", version, {"semver.src": more + SEMVER.replace("MARK", version), **sources},
                     needs)
        return f"semver-{version}"

    def lang(self, folder: str, *arguments: harness.Word, **checks: Any) -> harness.Result:
        return self.call("lang", *arguments, cwd=self.folder / folder, **checks)

    def tarball(self, folder: str, *options: str) -> str:
        """Packs a project into FOLDER.tar.gz."""
        self.lang(folder, "pack", *options, "-o", f"../{folder}.tar.gz", on=harness.native)
        return f"{folder}.tar.gz"

    def app(self) -> str:
        """The tarball of APP, with semver 1.4.0."""
        self.project("app", "1.0.0", {"main.src": APP}, [self.semver("1.4.0")])
        return self.tarball("app")
