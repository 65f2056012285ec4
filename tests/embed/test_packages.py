"""The bindings as packages: what Python's installers and JavaScript's bundlers need of them."""

import re
import sys
import tarfile
import zipfile

import harness

PYTHON = harness.ROOT / "bindings/python"


class Python(harness.Case):
    def python(self, code, library=None, cwd=None):
        env = harness.native.environment({"LANG_LIBRARY": library, "PYTHONPATH": None})
        return self.tool(sys.executable, "-B", "-c", code, cwd=cwd or self.folder, env=env).stdout.strip()

    def build(self, hook, source=PYTHON, library=None):
        out = self.folder / "dist"
        return out / self.python(f"import backend; print(backend.build_{hook}({str(out)!r}))", library, source)

    def description(self, wheel):
        with zipfile.ZipFile(wheel) as archive:
            return archive.read(next(name for name in archive.namelist() if name.endswith("/WHEEL"))).decode()

    def test_a_wheel_with_the_library_is_not_pure(self):
        wheel = self.build("wheel", library=self.write("liblang", "machine code"))
        self.assertIn("Root-Is-Purelib: false\n", self.description(wheel))
        self.assertNotIn("-any.", wheel.name)

    def test_the_source_archive_builds_a_wheel_and_itself(self):
        sdist = self.build("sdist")
        first = sdist.read_bytes()
        with tarfile.open(sdist) as archive:
            for entry in archive:
                self.write(entry.name, archive.extractfile(entry).read())
        source = self.folder / sdist.name.removesuffix(".tar.gz")
        self.assertIn("Name: lang-vm\n", (source / "PKG-INFO").read_text())
        self.assertEqual(self.build("sdist", source).read_bytes(), first)
        wheel = self.build("wheel", source)
        self.assertIn("Root-Is-Purelib: true\nTag: py3-none-any\n", self.description(wheel))
        self.assertEqual(self.python(f"import sys; sys.path.append({str(wheel)!r}); import lang_vm; "
                                     "print(lang_vm.Vm.__name__)"), "Vm")

    def test_an_editable_wheel_gives_the_package_alone(self):
        with zipfile.ZipFile(self.build("editable")) as wheel:
            wheel.extractall(self.folder / "site")
        found = self.python("import importlib.util, site; site.addsitedir('site'); import lang_vm; "
                            "print(lang_vm.__path__[0], importlib.util.find_spec('backend'))")
        self.assertEqual(found, f"{PYTHON / 'lang_vm'} None")


class JavaScript(harness.Case):
    def test_all_that_a_bundler_can_follow_is_in_the_package(self):
        folder = harness.ROOT / "bindings/js"
        text = "".join(re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL) for path in folder.glob("*.js"))
        followed = set(re.findall(r"""(?:\bfrom|\bimport\(?|\brequire\(|new URL\()\s*["'`]([^"'`]+)""", text))
        own = {f"./{path.name}" for path in folder.glob("*.js")}
        self.assertEqual(followed - own, {"./lang.wasm", "./langc.wasm"})
