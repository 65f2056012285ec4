"""The .gitignore rules of std.glob beside git's own, on random files in a tree that fs.walk_iter walks."""

import os
import random

import harness

IGNORED = """
import std.fs
import std.glob

fn main() {
    let ignore = glob.Ignore()
    for entry in fs.walk_iter("tree", prune: |entry| entry.name == ".git") {
        if entry.name == ".gitignore" {
            ignore.add(fs.read_text(entry.path), folder: entry.relative.strip_suffix(entry.name)!)
        } else if ignore.matches(entry.relative, is_dir: entry.kind == fs.Kind.Dir) {
            print(entry.relative)
        }
    }
}
"""
NAMES = ["a", "b", "ab", "a.o", "a b", "b ", "[a]", "{a,b}", "a*"]
PATTERNS = NAMES + ["*", "**", "**", "***", "?", "??", "*.o", "*b", "?**", "[ab]", "[!a]*", "[b-a]", "[]a-]", "[a",
                    "#a", "[[:alpha:]]", "[[:no:]]", "b\\ ", "\\[a]", "a\\*", "a\\", ""]


def rules(chance):
    def rule():
        middle = "/".join(chance.choices(PATTERNS, k=chance.choice([1, 1, 2, 3])))
        return chance.choice(["", "", "", "!", "/", "!/"]) + middle + chance.choice(["", "", "/", " ", "/ "])
    return chance.choice(["\n", "\r\n"]).join(rule() for _ in range(chance.randrange(1, 6)))


class Gitignore(harness.Case):
    skip = ("win32",)

    def grow(self, chance, folder, depth):
        """Fills a folder, and gives the paths in it."""
        self.write(f"tree/{folder}/.gitignore", rules(chance) if depth == 0 or chance.random() < 0.3 else "")
        paths = []
        for name in chance.sample(NAMES, 4):
            paths.append(f"{folder}/{name}")
            if depth < 2 and chance.random() < 0.5:
                paths += self.grow(chance, paths[-1], depth + 1)
            else:
                self.write(f"tree/{paths[-1]}", "")
        return paths

    def test_git_agrees(self):
        harness.need("git")
        chance = random.Random(1)
        paths = [path for number in range(1000 if harness.ALL else 100) for path in self.grow(chance, f"t{number}", 0)]
        options = dict(cwd=self.folder / "tree", env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"})
        harness.execute(["git", "init"], **options)
        answer = harness.execute(["git", "check-ignore", "--stdin", "-z"], input="\0".join(paths), **options)
        wanted = set(answer.stdout.split("\0"))
        self.assertTrue(len(paths) / 10 < len(wanted) < len(paths) * 0.9, answer)
        self.assertEqual(set(self.run_source(IGNORED).stdout.split("\n")), wanted)
