"""Runs the samples in the README and the manual. Each page starts in an empty folder, with the commands on PATH.

    ```lang      saved, if its first line is `// NAME.src`; else compiled, and run if it has a `main`; it may
                 have no warning, unless the page shows that
    ```toml      saved, if its first line is `# NAME.toml`
    ```output    what the sample before it prints
    ```console   each `$ COMMAND` must print the lines below it, in which `...` stands for any text. It must end
                 with 0, or with N if its line ends in `# status N`.

In a command, https://example.org is a server on loopback that offers the folder `site`.
"""

import os
import re
import subprocess

import harness
import servers

BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PAGES = [*harness.ROOT.glob("*.md"), *harness.ROOT.glob("docs/**/*.md")]
CHECKED = {"lang", "console"}
SITE = "https://example.org"


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for found in BLOCK.finditer(text):
        body = re.sub(f"(?m)^{found[1]}", "", found[3])
        yield text.count("\n", 0, found.start()) + 1, found[2], body


class Samples(harness.Case):
    skip = ["win32", "stress"]

    def follow(self, page):
        printed = None
        path = f"{self.target.build}{os.pathsep}{os.environ['PATH']}"
        self.env = {"PATH": path, "LANG_CACHE": self.folder / ".cache"}
        site = self.serve() if re.search(rf"(?m)^\$ .*{SITE}", page.read_text(encoding="utf-8")) else SITE
        for line, kind, body in blocks(page):
            with self.subTest(f"{page.name}:{line}"):
                if kind == "lang":
                    printed = self.sample(body)
                elif kind == "toml" and (named := re.match(r"# (\S+\.toml)\n", body)):
                    self.write(named[1], body)
                elif kind == "output":
                    self.assertEqual(printed, body)
                elif kind == "console":
                    self.session(body.replace(SITE, site))
        shown = page.read_text(encoding="utf-8")
        warnings = re.findall(r"(?m)^.*: warning: .*", self.call("lang", "check", status=None).stderr)
        self.assertEqual([warning for warning in warnings if warning not in shown], [])

    def serve(self):
        authority = servers.Authority(self.folder)
        self.env.update(servers.environment(authority))
        return servers.start(self, {"*": servers.folder(self.folder / "site")}, authority.issue()).url

    def sample(self, source):
        if named := re.match(r"// (\S+\.src)\n", source):
            self.write(named[1], source)
            return None
        self.call("langc", "--strict", self.write("sample.src", source))
        unit = self.folder / "sample.bc"
        return self.call("langrun", unit).stdout if re.search(r"(?m)^(pub )?fn main\(", source) else None

    def session(self, text):
        env = self.target.environment(self.env)
        for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
            if command.startswith("cd "):
                self.folder = (self.folder / command[3:]).resolve()
                continue
            done = subprocess.run(command, shell=True, cwd=self.folder, env=env, stdin=subprocess.DEVNULL,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=harness.TIMEOUT_SECONDS)
            pieces = re.split(r"(?m)^\.\.\.\n|\.\.\.", expected)
            if not re.fullmatch(".*".join(map(re.escape, pieces)), done.stdout.decode(), re.DOTALL):
                self.assertEqual(done.stdout.decode(), expected, command)
            status = re.search(r"# status (\d+)$", command)
            self.assertEqual(done.returncode, int(status[1]) if status else 0, command)


for page in PAGES:
    if any(kind in CHECKED for _, kind, _ in blocks(page)):
        name = re.sub(r"\W", "_", page.relative_to(harness.ROOT).with_suffix("").as_posix())
        setattr(Samples, f"test_{name}", lambda self, page=page: self.follow(page))


class Links(harness.Case):
    def test_every_link_leads_to_a_file_and_its_heading(self):
        for page in PAGES:
            prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
            for link, anchor in re.findall(r"\]\(([^)#:\s]*)(?:#([^)]*))?\)", prose):
                with self.subTest(page=page.name, link=link, anchor=anchor):
                    file = page.parent / link if link else page
                    self.assertTrue(file.exists())
                    if anchor:
                        headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8").lower())
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings])


class Demo(harness.Case):
    skip = ["win32"]

    def test_tells_its_story(self):
        story = harness.ROOT / "scripts/lib/story.sh"
        result = harness.execute(["sh", story, self.target.build, self.folder / "demo"])
        self.assertEqual(result.status, 0, result)
        self.assertEqual(result.stdout.count("\nResult: 6\n"), 3, result)
        refusal = result.stdout.split("$ langrun app.bc")[-1]
        self.assertIn("inc(x: int) -> int", refusal)
        self.assertIn("inc(x: float) -> float", refusal)


class ManPages(harness.Case):
    def test_name_the_commands_and_options_of_the_help(self):
        for name in "lang", "langc", "langobjinfo", "langrun":
            commands = re.findall(r"(?m)^  ([a-z]+) ", self.call(name, "--help").stdout) if name == "lang" else []
            helps = [self.call(name, *words, "--help").stdout for words in [[], *([word] for word in commands)]]
            options = set(re.findall(r"(?<![\w-])-(-[a-z][a-z-]*|[a-zA-Z]\b)", "".join(helps)))
            page = (harness.ROOT / f"docs/man/{name}.1").read_text(encoding="utf-8")
            self.assertEqual(set(re.findall(r"(?m)^\.It Fl (\S+)", page)), options, name)
            self.assertCountEqual(re.findall(r"(?m)^\.Ss (\S+)", page), commands, name)
