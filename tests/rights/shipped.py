"""Builds programs with packages from loose units and manifests, as a shipped program has them."""

import tarfile
from pathlib import Path
from typing import Mapping, Sequence, Union

import harness

Modules = Mapping[str, Union[str, bytes]]


class Case(harness.Case):
    def modules(self, folder: str, modules: Modules, includes: Sequence[str] = ()) -> None:
        """Each is a source, or a unit's bytes, by its path without the ending. Only the units are kept."""
        sources = [self.write(f"{folder}/{name}.src", text) for name, text in modules.items() if isinstance(text, str)]
        for name, unit in modules.items():
            if isinstance(unit, bytes):
                self.write(f"{folder}/{name}.bc", unit)
        if sources:
            self.call("langc", *sources, *(f"-I{path}" for path in includes), on=harness.native)
        for source in sources:
            source.unlink()

    def scope(self, folder: str, head: str, modules: Modules, needs: Mapping[str, str]) -> None:
        # The compiler is given the packages as plain folders, so that it checks nothing for the loader.
        self.modules(folder, modules, [f"plain/{name}" for name in needs])
        self.write(f"{folder}/lang.manifest", head + "".join(f"need {name} 1.0.0 {needs[name]}\n" for name in needs))

    def package(self, name: str, modules: Modules, **needs: str) -> None:
        """Version 1.0.0, inside the folder `app`. Each need is a name with its rights."""
        folder = self.folder / f"app/packages/{name}-1"
        self.scope(str(folder), f"package {name} 1.0.0\n", modules, needs)
        for unit in folder.rglob("*.bc"):
            self.write(Path("plain", name, unit.relative_to(folder)), unit.read_bytes())

    def program(self, source: str, **needs: str) -> None:
        self.scope("app", "main main\n", {"main": source}, needs)

    def tarball(self, folder: str) -> str:
        with tarfile.open(self.folder / f"{folder}.tar.gz", "w:gz") as archive:
            for path in sorted((self.folder / folder).rglob("*")):
                archive.add(path, path.relative_to(self.folder / folder).as_posix(), recursive=False)
        return f"{folder}.tar.gz"
