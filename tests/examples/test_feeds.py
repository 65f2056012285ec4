"""examples/feeds on files of this machine: real feeds, solving, recipes and launching."""

import copy
import itertools
import json
import random
import shutil
import tarfile
from xml.etree import ElementTree

import harness
from feeds_case import NAMESPACE, Example, digest_of, tarball


class List(Example):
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
    targets = (harness.NATIVE,)
    skip = ("win32",)

    def test_its_own_tests_pass(self):
        sources = shutil.copytree(harness.ROOT / "examples/feeds", self.folder / "sources")
        count = sum(source.read_text().count('\ntest "') for source in sources.glob("*.src"))
        self.assertGreater(count, 0)
        self.assertIn(f"\n{count} passed, 0 failed\n", self.call("lang", "test", sources).stdout)

    def test_a_damaged_cache_is_made_again(self):
        self.feed("a.xml", '<implementation id="x" version="1"/>')
        first = self.feeds("list", "a.xml")
        [saved] = self.folder.rglob("lang-feeds/parsed/*.json")
        content = saved.read_text()
        saved.write_text(content[:20])
        self.feeds("list", "a.xml", stdout=first.stdout)
        self.assertEqual(saved.read_text(), content)

    def test_starts_a_command_with_its_environment(self):
        self.write("app-1/main.sh", 'echo "$LIBS $MODE $TZ" "$@"; exit 3')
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
                       stdout=f"{self.folder}/lib2/share:old fast EST5 fast$ --help a  b\n")
        self.assertEqual(len(list(self.folder.rglob("lang-feeds/unpacked/*"))), 1)
        self.feeds("run", "--version", "2", "app.xml", status=1, stderr="no implementation of version 2")
        self.feeds("run", "-c", "test", "app.xml", status=1, stderr="has no command `test`")

    def test_commands_become_programs(self):
        self.write("main.sh", 'greet "a b"; "$GREET" c')
        self.write("it's.sh", 'echo hello "$@"')
        self.feed("sh.xml", '<implementation id="sh" version="1" local-path="/bin" main="sh"/>')
        self.feed("app.xml", """
            <implementation id="." version="1">
                <command name="run" path="main.sh">
                    <runner interface="sh.xml"/>
                    <executable-in-path name="greet" command="greet"/><executable-in-var name="GREET" command="greet"/>
                </command>
                <command name="greet" path="it's.sh"><runner interface="sh.xml"/><arg>$LIBS</arg></command>
            </implementation>""")
        self.feeds("run", "app.xml", stdout="hello old a b\nhello old c\n")


def release(version, inside=""):
    return f'<implementation id="v{version}" version="{version}" local-path="." main="x">{inside}</implementation>'


class Solve(Example):
    targets = (harness.NATIVE,)

    def select(self, *arguments, **checks):
        """The id that is chosen for each feed, by the name of its file."""
        result = self.feeds("select", *arguments, **checks)
        return {row.split()[0].rsplit("/", 1)[-1]: row.split()[-1] for row in result.stdout.splitlines()}

    def test_explains_a_conflict(self):
        both = '<requires interface="lib.xml" version="2.."/><requires interface="tool.xml"/>'
        self.feed("app.xml", release(1, '<requires interface="gone.xml"/>') + release(2, both) +
                  '<implementation id="w" version="3" arch="Plan9-*"/>')
        self.feed("lib.xml", release(0) + release(1) + release(2))
        self.feed("tool.xml", release(7, '<restricts interface="lib.xml" version="..!2"/>'))
        said = self.feeds("select", "app.xml", status=1).stderr.replace(f"{self.folder}/", "")
        self.assertEqual(said, """\
feeds: app.xml has no implementation that will do:
  3: is for Plan9-*
  2: needs lib.xml, which has no implementation of version 2.. that will do:
    2: leads to a conflict:
      app.xml 2 needs tool.xml, which has no implementation that will do:
        7: leads to a conflict:
          lib.xml 2 is not version ..!2, which tool.xml 7 asks for
    1, 0: is not version 2.., which app.xml 2 asks for
  1: needs gone.xml, which cannot be had:
    cannot read gone.xml: no such file or directory
""")

    def test_jumps_back_over_choices_that_do_not_matter(self):
        names = ["first", *(f"free{n}" for n in range(30)), "last"]
        for name in names:
            self.feed(f"{name}.xml", release(1) + release(2) + release(3))
        self.feed("last.xml", release(1, '<restricts interface="first.xml" version="1"/>'))
        self.feed("app.xml", release(1, "".join(f'<requires interface="{name}.xml"/>' for name in names)))
        chosen = self.select("app.xml")
        self.assertEqual([chosen[f"{name}.xml"] for name in names], ["v1", *["v3"] * 30, "v1"])

    def test_a_dead_end_far_down_is_found_once(self):
        for n in range(40):
            self.feed(f"{n}.xml", "".join(release(v, f'<requires interface="{n + 1}.xml"/>') for v in "123"))
        said = self.feeds("select", "0.xml", status=1, stderr=["3, 2, 1: needs", "40.xml: no such file"]).stderr
        self.assertEqual(len(said.splitlines()), 30)

    def test_agrees_with_trying_everything(self):
        chance = random.Random(14)
        tags = {"needs": "requires", "likes": 'requires importance="recommended"', "limits": "restricts"}
        outcomes = set()
        for _ in range(400 if harness.ALL else 20):
            rules = {(feed, version): [(chance.choice(["needs", "needs", "likes", "limits"]), other,
                                        sorted(chance.sample("123", chance.randint(1, 2))))
                                       for other in chance.sample(range(5), chance.randint(1, 3)) if other != feed]
                     for feed in range(5) for version in "123"}
            for feed in range(5):
                self.feed(f"{feed}.xml", "".join(release(version, "".join(
                    f'<{tags[kind]} interface="{other}.xml" version="{"|".join(allowed)}"/>'
                    for kind, other, allowed in rules[feed, version])) for version in "123"))

            def holds(choice):
                return choice[0] and all(choice[other] in allowed if choice[other] else kind != "needs"
                                         for feed, version in enumerate(choice) if version
                                         for kind, other, allowed in rules[feed, version])

            best = max((choice[0] for choice in itertools.product(["", *"123"], repeat=5) if holds(choice)), default="")
            chosen = self.select("0.xml", status=0 if best else 1)
            found = [chosen.get(f"{feed}.xml", "v")[1:] for feed in range(5)]
            self.assertEqual((found[0], bool(holds(found))), (best, bool(best)), rules)
            outcomes.add(best)
        self.assertGreater(len(outcomes), 2)

    def test_the_cases_of_0install(self):
        """Those that need no compiling, distribution, replaced feed or other machine."""
        tried = 0
        for case in ElementTree.parse(harness.outside_data("feeds") / "solves.xml").getroot():
            text = ElementTree.tostring(case, encoding="unicode")
            wanted = case.find(f"{{{NAMESPACE}}}requirements")
            unsupported = ["import-interface", 'source="true"', "compile", "distribution", "replaced-by", ":binding",
                           "local-path", "package-implementation", "Windows", "#"]
            if case.get("add-downloads") != "true" or any(word in text for word in unsupported):
                continue
            with self.subTest(case.get("name")):
                for feed in copy.deepcopy(case).findall(f"{{{NAMESPACE}}}interface"):
                    for element in feed.iter(f"{{{NAMESPACE}}}implementation"):
                        element.set("local-path", ".")
                    self.write(f"{tried}/{feed.get('uri').rsplit('/', 1)[1]}",
                               ElementTree.tostring(feed, encoding="unicode").replace("http://example.com/", ""))
                expected = {each.get("interface").rsplit("/", 1)[1]: each.get("id")
                            for each in case.iter(f"{{{NAMESPACE}}}selection")}
                root = f"{tried}/{wanted.get('interface').rsplit('/', 1)[1]}"
                chosen = self.select("--offline", "-c", wanted.get("command", ""), root, status=0 if expected else 1)
                self.assertEqual(chosen, expected)
            tried += 1
        self.assertGreater(tried, 15)


class Recipes(Example):
    def install(self, steps, digest="sha256new_" + "A" * 52, **checks):
        self.feed("a.xml", f"""<implementation id="a" version="1" main="x">
            <manifest-digest sha256new="{digest[10:]}"/><recipe>{steps}</recipe></implementation>""")
        return self.feeds("install", "--home", "home", "a.xml", **checks)

    def test_every_kind_of_step(self):
        self.write("a.tgz", tarball({"top/bin/tool*": b"1", "top/doc/old": b"2", "top/was*": b"3", "other": b"4"}))
        self.write("b.tgz", tarball({"bin/more*": b"5", "was": b"6"}))
        self.write("c", b"7")
        digest = digest_of({"x/run/tool*": b"1", "x/run/more*": b"5", "x/was": b"6", "y/c*": b"7"}, undated={"y/c"})
        self.install('<archive href="a.tgz" extract="top" dest="x"/><archive href="b.tgz" dest="x"/>'
                     '<file href="c" dest="y/c" executable="true"/><rename source="x/bin" dest="x/run"/>'
                     '<remove path="x/doc"/>', digest)
        self.assertEqual(self.sound_store(), [digest])

    def test_the_digest_of_a_real_feed(self):
        self.write("main", b"#!/bin/sh\necho Hello World\n")
        self.install('<file href="main" size="27" dest="main"/>',
                     "sha256new_VQKZHL3QKVZCMWE4RYF6CMQ6Q7OL25EO5KTJCG7U3A22I6UNMLIQ")

    def test_no_step_leaves_the_folder(self):
        kept = self.write("outside/kept", "kept")
        self.write("c", "new")
        self.write("a.tgz", tarball({"out": str(kept.parent)}))
        cases = [('<file href="c" dest="../c"/>', "leaves"), ('<remove path="."/>', "is not in it")]
        if not self.target.windows:
            for step in ['file href="c" dest="out/c"', 'remove path="out/kept"', 'rename source="out/kept" dest="a"']:
                cases.append((f'<archive href="a.tgz"/><{step}/>', "symbolic link"))
            cases.append(('<archive href="a.tgz" extract="out"/>', "no folder"))
        for steps, reason in cases:
            self.install(steps, status=1, stderr=reason)
        self.assertEqual(([path.read_text() for path in kept.parent.iterdir()], self.sound_store()), (["kept"], []))

    def test_an_archive_may_not_bring_a_manifest(self):
        self.write("a.tgz", tarball({"a": b"1", ".manifest": b"unchecked"}))
        self.install('<archive href="a.tgz"/>', digest_of({"a": b"1"}), status=1, stderr="a .manifest of its own")
