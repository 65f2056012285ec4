"""The packages for Ruby, Java, Go and Rust: each is built, installed outside the checkout, and run there."""

import os
import re
import shutil
import unittest
import zipfile
from pathlib import Path

import harness
import test_embed
from test_embed import EXAMPLES, FINISHED, HERE, SUITE

JNA = Path(os.environ.get("JNA_JAR") or "/usr/share/java/jna.jar")
DECLARED = sorted(re.findall(r"\b(lang_\w+)\(", (harness.ROOT / "host/lang.h").read_text()))
# All that a packaged library or a static host may ask of an ELF system.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|thr|util|kvm|execinfo|gcc_s|resolv)\.so|ld[-.64]).*")


class Hosts(test_embed.Guests):
    slow = True

    def setUp(self):
        if not (harness.native.build / ".libs/liblang.so.0").exists():
            raise unittest.SkipTest("this build has no shared liblang")
        super().setUp()

    def outside(self, *command, env=None, **options):
        path = f"{os.environ['PATH']}:{harness.CACHE / 'go/bin'}"
        own = {"PATH": path, "LANG_BUILD": harness.native.build, "LANG_LIBRARY": None, "CGO_ENABLED": "1", "CC": "cc"}
        return super().outside(*command, env={**own, **(env or {})}, timeout=900, **options)

    def package(self, language, *targets):
        return Path(self.outside(harness.ROOT / "scripts/package", language, "out", *targets).stdout.strip())

    def need_go(self):
        if not (harness.CACHE / "go/bin/go").exists():
            harness.need("go")

    def need_java(self):
        harness.need("javac")
        if not JNA.exists():
            raise unittest.SkipTest("JNA is not installed")

    def check_stands_alone(self, file):
        needed = re.findall(r"NEEDED.*\[(.*)\]", self.outside("readelf", "-d", file).stdout)
        self.assertEqual([name for name in needed if not SYSTEM_LIBRARY.fullmatch(name)], [], file)

    def check_example(self, language):
        self.check_example_host(EXAMPLES / "run", language)

    def test_c_and_python(self):
        self.check_example("c")
        self.check_example("python")

    def test_javascript(self):
        harness.need("node")
        harness.built("wasm32")
        self.check_example("js")

    def test_ruby(self):
        harness.need("ruby")
        env = {"GEM_HOME": self.folder / "gems"}
        self.outside("gem", "install", "--local", "--no-document", self.package("ruby", "native"), env=env)
        self.assertEqual(self.outside("ruby", "-w", HERE / "conformance.rb", input=SUITE, env=env).stdout, FINISHED)
        self.assertEqual(self.outside("ruby", "-w", HERE / "binding.rb", env=env).stderr, "")
        self.check_example("ruby")

    def test_java(self):
        self.need_java()
        jar = self.package("java")
        path = f"{jar}:{JNA}:."
        self.outside("javac", "-encoding", "UTF-8", "-cp", path, "-d", ".", *HERE.glob("*.java"))
        self.assertEqual(self.outside("java", "-cp", path, "lang.vm.Conformance", input=SUITE).stdout, FINISHED)
        self.outside("java", "-cp", path, "Binding")
        self.check_example("java")

        # The jar holds a library for every target that is built, and the gem's are the same.
        with zipfile.ZipFile(jar) as archive:
            archive.extractall(self.folder / "jar")
        libraries = {file.parent.name: file for file in (self.folder / "jar/lang/vm/native").glob("*/*")}
        built = {file.parents[1].name for file in harness.ROOT.glob("build/*-*/.libs/liblang.a")}
        self.assertLessEqual(built, set(libraries))
        for target, library in libraries.items():
            with self.subTest(target):
                self.check_library(target, library)

    def check_library(self, target, library):
        if library.suffix == ".so":
            self.check_stands_alone(library)
            symbols = self.outside("readelf", "-W", "--dyn-syms", library).stdout
            self.assertEqual(sorted(re.findall(r" FUNC +GLOBAL +\w+ +\d+ (\w+)", symbols)), DECLARED)
        if target not in harness.RUNNERS:
            return
        # No JVM is at hand for these systems, so the driver in C stands in for one.
        system = harness.built(target)
        compiler = re.search(r"^CC = (.*)", (system.build / "Makefile").read_text(), re.MULTILINE)[1].split()
        shutil.copy(library, self.folder)
        self.outside(*compiler, "-I", harness.ROOT, "-I", harness.ROOT / "host", HERE / "conformance.c", "-L.",
                     library.name, "-o", "driver.exe")
        env = {"LD_LIBRARY_PATH": self.folder, "QEMU_LD_PREFIX": "/usr/" + compiler[0].removesuffix("-gcc")}
        loader = ["/usr/i686-linux-gnu/lib/ld-linux.so.2"] if target == "linux-i686" else []
        if loader:
            env["LD_LIBRARY_PATH"] = f"{self.folder}:/usr/i686-linux-gnu/lib"
        result = harness.execute([*system.runner, *loader, self.folder / "driver.exe"], cwd=self.folder, input=SUITE,
                                 env=system.environment(env))
        self.assertEqual((result.status, result.stdout.split()), (0, FINISHED.split()), result)

    def test_go(self):
        self.need_go()
        self.outside("tar", "-xzf", self.package("go", "native"))
        self.write("app/go.mod", "module app\ngo 1.21\nrequire langvm v0.0.0\nreplace langvm => ../langvm\n")
        self.outside("go", "test", "-c", "-trimpath", "-vet=off", "-o", "../tests", "langvm", cwd=self.folder / "app")
        shutil.rmtree(self.folder / "langvm")
        self.check_stands_alone("tests")
        self.write("conformance.txt", SUITE)
        self.assertEqual(self.outside("./tests").stdout, FINISHED + "PASS\n")
        self.check_example("go")

    def test_rust(self):
        harness.need("cargo")
        crate = self.package("rust", "native")
        self.outside("tar", "-xzf", crate)
        programs = "".join(f'[[bin]]\nname = "{path.stem}"\npath = "{path}"\n' for path in HERE.glob("*.rs"))
        self.write("app/Cargo.toml", '[package]\nname = "app"\nversion = "0.0.0"\nedition = "2021"\n[workspace]\n'
                                     f'[dependencies]\nlang-vm = {{ path = "../{crate.stem}" }}\n{programs}')
        self.outside("cargo", "build", "--offline", "--target-dir", "..", cwd=self.folder / "app")
        shutil.rmtree(self.folder / crate.stem)
        self.check_stands_alone("debug/binding")
        self.assertEqual(self.outside("debug/conformance", input=SUITE).stdout, FINISHED)
        self.outside("debug/binding")
        self.check_example("rust")
