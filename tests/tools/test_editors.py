"""Completion for bash, the TextMate grammar and the VS Code extension."""

import json
import re
import shutil
import unittest
import zipfile

import harness


class Completion(harness.Case):
    skip = ("win32",)

    def complete(self, command, *words):
        script = '''source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _lang; printf '%s\\n' "${COMPREPLY[@]}"'''
        arguments = [harness.ROOT / "tools/completion/lang.bash", self.target.path(command), *words]
        return sorted(harness.execute(["bash", "-c", script, *arguments], cwd=self.folder).stdout.splitlines())

    def test_offers_commands_options_and_fitting_files(self):
        harness.need("bash")
        for name in ("a b.src", "a.bc", "a.txt", "all/b.src"):
            self.write(name, "")
        commands = re.findall(r"^ +(?:lang )?([a-z]+) ", self.call("lang", "--help").stdout, re.MULTILINE)
        self.assertEqual([word for word in self.complete("lang", "") if word[0] != "-"], sorted(set(commands)))
        zsh = (harness.ROOT / "tools/completion/_lang").read_text(encoding="utf-8")
        self.assertCountEqual(re.search(r"compadd -- (.*)", zsh)[1].split(), self.complete("lang", ""))
        self.assertEqual(self.complete("lang", "pack", "a.b"), ["a.bc"])
        self.assertEqual(self.complete("lang", "test", "--filter", "a"), [""])
        self.assertEqual(self.complete("lang", "fmt", "--c"), ["--check"])
        self.assertEqual(self.complete("lang", "pack", "--s"), ["--static"])
        self.assertEqual(self.complete("langrun", "--no"), ["--no-jit"])
        self.assertEqual(self.complete("langrun", "--platform", "w"), ["win32"])
        self.assertEqual(self.complete("langc", "a"), ["a b.src", "all"])
        self.assertEqual(self.complete("langrun", "a"), ["a.bc", "all"])
        self.assertEqual(self.complete("langrun", "a.bc", "a"), ["a b.src", "a.bc", "a.txt", "all"])


class Grammar(harness.Case):
    def test_has_the_keywords_of_the_lexer(self):
        grammar = json.loads((harness.ROOT / "tools/editors/lang.tmLanguage.json").read_text())
        patterns = " ".join(rule["match"] for rule in grammar["repository"]["keywords"]["patterns"])
        tokens = (harness.ROOT / "compiler/syntax/tokens.def").read_text()
        reserved = [word for name, word in re.findall(r'TOKEN\((\w+), "(\w+)"\)', tokens) if name.lower() == word]
        self.assertCountEqual(re.findall(r"\w+", patterns.replace(r"\b", "")), [*reserved, "None"])

    def test_knows_never_only_as_a_result(self):
        rules = json.loads((harness.ROOT / "tools/editors/lang.tmLanguage.json").read_text())["repository"]
        rule = next(rule for rule in rules["declarations"]["patterns"] if "never" in rule.get("match", ""))
        self.assertEqual(re.findall(rule["match"], "fn f(never: int) -> never {} fn g() -> never.T"), [("->", "never")])

    def test_knows_octal_formats_and_labels(self):
        rules = json.loads((harness.ROOT / "tools/editors/lang.tmLanguage.json").read_text())["repository"]
        label = next(rule for rule in rules["declarations"]["patterns"] if "label" in rule.get("name", ""))
        format_rule = rules["interpolations"]["patterns"][0]
        for rule, text, wanted in [
            (rules["numbers"], "(0o755)", ["0o755"]),
            (format_rule, '${s:*^{width}} ${x:+08,.2e} ${["a": 1]} ${f(a: b)}', [":*^{width}", ":+08,.2e"]),
            (label, "outer: for x: int in f(a: format)", ["outer"]),
        ]:
            self.assertEqual(re.findall(rule["match"].replace(r"\h", "0-9a-fA-F"), text), wanted)


class VisualStudioCode(harness.Case):
    slow = True

    def test_vsce_packs_all_that_the_manifest_names(self):
        modules = harness.ROOT / "node_modules"
        if not (modules / ".bin/vsce").exists():
            raise unittest.SkipTest("vsce is not installed; run npm ci")
        shutil.copytree(harness.ROOT / "tools/editors", self.folder / "editors")
        (self.folder / "node_modules").symlink_to(modules)
        result = harness.execute([modules / ".bin/vsce", "package", "-o", self.folder / "lang.vsix"],
                                 cwd=self.folder / "editors/vscode")
        self.assertEqual(result.status, 0, result)
        with zipfile.ZipFile(self.folder / "lang.vsix") as packed:
            manifest = json.loads(packed.read("extension/package.json"))
            parts = manifest["contributes"]
            for name in parts["grammars"][0]["path"], parts["languages"][0]["configuration"]:
                self.assertTrue(json.loads(packed.read(f"extension/{name}")))
            code = packed.read(f"extension/{manifest['main']}").decode()
        self.assertTrue('["lsp"]' in code and '["debug"]' in code)
        self.assertNotIn('require("vscode-languageclient', code)
        self.assertIn(manifest["version"], self.call("lang", "--version").stdout)
