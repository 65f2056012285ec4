"""examples/feeds, on real feeds and on a program with a runner, a library and an archive."""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import harness

NAMESPACE = "http://zero-install.sourceforge.net/2004/injector/interface"


class Example(harness.Case):
    @classmethod
    def setUpClass(cls):
        cls.sources = Path(tempfile.mkdtemp(prefix="lang-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.sources)
        for source in (harness.ROOT / "examples/feeds").glob("*.src"):
            shutil.copyfile(source, cls.sources / source.name)
        result = harness.native.run("langc", cls.sources / "feeds.src")
        assert result.status == 0, result

    def feeds(self, *arguments, **checks):
        env = {"XDG_CACHE_HOME": self.folder / "cache", "HOME": self.folder, "LIBS": "old", "MODE": None}
        return self.call("langrun", self.sources / "feeds.bc", *arguments, env=env, **checks)

    def feed(self, name, body):
        return self.write(name, f'<interface xmlns="{NAMESPACE}"><name>Demo</name>\n{body}</interface>')


class List(Example):
    targets = harness.EVERYWHERE

    def test_real_feeds(self):
        folder = harness.outside_data("feeds")
        roots = {path.name: ElementTree.parse(path).getroot() for path in sorted(folder.glob("*.xml"))}
        tags = [f"{{{NAMESPACE}}}{name}" for name in ("interface", "selections", "implementation", "selection")]
        feeds = [name for name, root in roots.items() if root.tag in tags[:2]]
        result = self.feeds("list", "--json", *roots, cwd=folder, status=1)
        self.assertEqual(result.stderr.count("is not the root of a 0install feed"), len(roots) - len(feeds))
        listings = json.loads(result.stdout)
        self.assertEqual([listing["file"] for listing in listings], feeds)
        for listing in listings:
            wanted = [element.get("id") for element in roots[listing["file"]].iter() if element.tag in tags[2:]]
            self.assertCountEqual([row["id"] for row in listing["implementations"]], wanted)
        self.feeds("list", "--json", *feeds, cwd=folder, stdout=result.stdout)

    def test_version_order_and_errors(self):
        self.feed("a.xml", "".join(f'<implementation id="v{v}" version="{v}"/>' for v in ["1.10", "1.9", "1.10-rc1"]))
        self.feed("b.xml", '<implementation id="x" version="new"/>')
        self.write("c.xml", "<a>\n<b>")
        self.feeds("list", "b.xml", "a.xml", "c.xml", "d.xml", status=1,
                   stdout="Demo (a.xml)\n  1.9       testing  *-*  v1.9\n  1.10-rc1  testing  *-*  v1.10-rc1\n"
                          "  1.10      testing  *-*  v1.10\n",
                   stderr=["b.xml: line 2: <implementation> has `new`", "c.xml: invalid XML at line 2", "d.xml"])


class Run(Example):
    skip = ("win32",)

    def test_its_own_tests_pass(self):
        sources = (harness.ROOT / "examples/feeds").glob("*.src")
        count = sum(source.read_text().count('\ntest "') for source in sources)
        self.assertGreater(count, 0)
        self.assertIn(f"\n{count} passed, 0 failed\n", self.call("lang", "test", self.sources).stdout)

    def test_a_damaged_cache_is_made_again(self):
        self.feed("a.xml", '<implementation id="x" version="1"/>')
        first = self.feeds("list", "a.xml")
        [saved] = self.folder.rglob("lang-feeds/parsed/*.json")
        content = saved.read_text()
        saved.write_text(content[:20])
        self.feeds("list", "a.xml", stdout=first.stdout)
        self.assertEqual(saved.read_text(), content)

    def test_starts_a_command_with_its_environment(self):
        self.write("app-1/main.sh", 'echo "$LIBS $MODE" "$@"; exit 3')
        with tarfile.open(self.folder / "app.tgz", "w:gz") as archive:
            archive.add(self.folder / "app-1", "app-1")
        self.feed("sh.xml", '<implementation id="sh" version="1" local-path="/bin" main="sh"/>')
        self.feed("lib.xml", "".join(f'<implementation id="./lib{v}" version="{v}"/>' for v in "123"))
        self.feed("app.xml", """
            <group>
                <requires interface="lib.xml"><version before="3"/><environment name="LIBS" insert="share"/></requires>
                <requires interface="absent.xml" importance="recommended"/>
                <environment name="MODE" value="fast"/>
                <command name="run" path="main.sh"><runner interface="sh.xml"/><arg>${MODE}$$</arg></command>
                <implementation id="a" version="1"><archive href="app.tgz" extract="app-1"/></implementation>
                <implementation id="b" version="2" local-path="." arch="Plan9-*"/>
                <implementation id="c" version="3" local-path="." stability="buggy"/>
            </group>""")
        for _ in range(2):
            self.feeds("run", "app.xml", "--help", "a  b", status=3,
                       stdout=f"{self.folder}/lib2/share:old fast fast$ --help a  b\n")
        self.assertEqual(len(list(self.folder.rglob("lang-feeds/unpacked/*"))), 1)
        self.feeds("run", "--version", "2", "app.xml", status=1, stderr="no implementation of version 2")
        self.feeds("run", "-c", "test", "app.xml", status=1, stderr="has no command `test`")
