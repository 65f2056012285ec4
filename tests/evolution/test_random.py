"""Random libraries, clients and changes.

- A compiled client prints what its source, written all by name, prints when recompiled; or it is refused.
- If it is refused, --diff says breaking. If --diff has nothing against a change, its source means what it did.
- Building again after a change gives what building from nothing does.
"""

import json
import random
import shutil

import harness
from model import Client, Library

SEEDS = range(400 if harness.ALL else 24)
BATCHES = 4


class RandomEvolution(harness.Case):
    skip = ["win32", "stress"]

    def build(self, folder, files, *options):
        paths = [self.write(f"{folder}/{name}", text) for name, text in files.items()]
        self.call("langc", *paths, *options)
        return folder

    def evolve(self, seed):
        library = Library(random.Random(seed))
        client = Client(library)
        first = self.build(f"{seed}/v0", library.sources())
        app = self.build(f"{seed}/old", client.sources(by_name=False), "-I", first) + "/app.bc"
        previous = first
        for version in 1, 2:
            harmless = all([library.change_compatibly(client) for _ in range(library.random.randint(1, 10))])
            current = self.build(f"{seed}/v{version}", library.sources())
            fresh = self.build(f"{seed}/new{version}", client.sources(by_name=True), "-I", current) + "/app.bc"
            self.call("langrun", "-L", current, app, stdout=self.call("langrun", "-L", current, fresh).stdout)
            self.call("langobjinfo", "--diff", previous, current, status=0 if harmless else None)
            previous = current

        word, breaking_change = client.some_break()
        breaking_change()
        broken = self.build(f"{seed}/broken", library.sources())
        self.call("langrun", "-L", broken, app, status=125, stdout="", stderr=word)
        self.call("langobjinfo", "--diff", first, broken, status=1)

    def build_in_place(self, folder, files):
        """The status of building the program with its library's sources beside it, and the units if that is 0."""
        for name, text in files.items():
            self.write(f"{folder}/{name}", text)
        status = self.call("langc", f"{folder}/app.src", status=None).status
        return status, {path.name: path.read_bytes() for path in (self.folder / folder).glob("*.bc") if not status}

    def unsettle(self, seed):
        """The changes are made with no regard for this client, so any outcome may be right."""
        library = Library(random.Random(-1 - seed))
        client = Client(library)
        written = client.sources(by_name=False)
        kept, clean = f"{seed}/kept", f"{seed}/clean"
        first = self.build(f"{seed}/first", library.sources())
        app = self.build(f"{seed}/client", written, "-I", first) + "/app.bc"
        self.build_in_place(kept, written | library.sources())

        def rebuild():
            shutil.rmtree(self.folder / clean, ignore_errors=True)
            again, fresh = (self.build_in_place(folder, written | library.sources()) for folder in (kept, clean))
            self.assertEqual(again[0], fresh[0])
            self.assertEqual([name for name, unit in fresh[1].items() if again[1][name] != unit], [])
            return not fresh[0]

        stranger = Client(library)
        for _ in range(library.random.randint(0, 3)):
            library.change_compatibly(stranger)
            rebuild()
        changes = library.random.choice([client.clashes, [Client(library).some_break()[1]], []])
        if changes:
            library.random.choice(changes)()
        compiles = rebuild()

        last = self.build(f"{seed}/last", library.sources())
        verdict = json.loads(self.call("langobjinfo", "--diff", "--json", first, last, status=None).stdout)
        ran = self.call("langrun", "-L", last, app, status=None)
        self.assertIn(ran.status, (0, 125) if verdict["breaking"] else (0,), ran)
        if not verdict["breaking"] and not any(change["sources"] for change in verdict["changes"]):
            self.assertTrue(compiles)
            self.call("langrun", f"{clean}/app.bc", stdout=ran.stdout)
        by_name = client.sources(by_name=True) | library.sources()
        if not ran.status and changes is not client.clashes and not self.build_in_place(clean, by_name)[0]:
            self.call("langrun", f"{clean}/app.bc", stdout=ran.stdout)

    def batch(self, number):
        for seed in SEEDS[number::BATCHES]:
            with self.subTest(seed=seed):
                self.evolve(seed)
                self.unsettle(seed)


for batch in range(BATCHES):
    setattr(RandomEvolution, f"test_batch_{batch}", lambda self, number=batch: self.batch(number))
