"""The completion scripts of std.cli, in each shell that is installed."""

import os
import shlex

import harness

PROGRAM = r"""
import std.cli
import std.os

fn main() {
    let odd = "it's $(touch made) `touch made`: \\"
    print(cli.Command("my-app", parameters: [
        cli.option("mode", "M", odd, short: "m", choices: ["fast", "full", odd]),
        cli.option("config", "FILE", "Settings"),
    ], commands: [
        cli.Command("run", odd, [cli.flag("loud", "Shout"), cli.argument("file", "What to run")]),
        cli.Command("remote", commands: [cli.Command("add"), cli.Command("list")]),
    ]).completion(os.args()[0]))
}
"""
# What is typed after the program's name, and what is then offered.
CASES = {
    "": ["remote", "run"],
    "ru": ["run"],
    "--config run remote ": ["add", "list"],
    "--": ["--config", "--help", "--mode"],
    "run --l": ["--loud"],
    "remote --l": [],
    "remote -m f": ["fast", "full"],
    "--mode i": ["it's $(touch made) `touch made`: \\"],
    "run -- --l": [],
    "run app.s": ["app.src"],
    "--config app.s": ["app.src"],
}


class Completion(harness.Case):
    skip = ("win32",)

    def check(self, shell, script, offers):
        """`script` makes the shell print what it offers for some words, and `offers` reads a line of that."""
        harness.need(shell)
        self.write("script", self.run_source(PROGRAM, shell).stdout)
        for typed, wanted in CASES.items():
            command = [shell, "-c", script(["my-app", *typed.split(" ")])]
            result = harness.execute(command, cwd=self.folder, env={"PATH": os.environ["PATH"], "HOME": self.folder})
            self.assertEqual(result.stderr, "", typed)
            found = [offers(line) for line in result.stdout.splitlines() if line]
            self.assertEqual(sorted(word for word in found if word.startswith(typed.split(" ")[-1])), wanted, typed)
        self.assertFalse((self.folder / "made").exists())

    def test_bash(self):
        self.check("bash", lambda words: f"""
            . ./script; COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}
            compopt() {{ no_files=1; }}
            $(complete -p my-app | cut -d' ' -f5)
            printf '%s\\n' "${{COMPREPLY[@]}}"; [[ $no_files ]] || echo app.src""", lambda line: shlex.split(line)[0])

    def test_zsh(self):
        self.check("zsh", lambda words: f"""
            compdef() {{ name=$1; }}; _files() {{ echo app.src; }}; _describe() {{ print -rl -- ${{(P)2}}; }}
            . ./script; words=({shlex.join(words)}); CURRENT={len(words)}; PREFIX=$words[-1]; $name""",
                   lambda line: line.replace("\\:", "\0").split(":")[0].replace("\0", ":").replace("\\\\", "\\"))

    def test_zsh_completes_each_time_from_fpath(self):
        harness.need("zsh")
        self.write("_my-app", self.run_source(PROGRAM, "zsh").stdout)
        result = harness.execute(["zsh", "-fc", """
            fpath=($PWD); autoload _my-app; typeset -A compstate; _describe() { print -- ${(P)2}; }
            words=(my-app remote ''); CURRENT=3; _my-app; _my-app"""], cwd=self.folder)
        self.assertEqual(result.stdout, "add list\n" * 2, result)

    def test_fish(self):
        self.check("fish", lambda words: f"source script; complete -C '{' '.join(words)}'",
                   lambda line: line.split("\t")[0])
