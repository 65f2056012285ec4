"""Random graphs of packages in which every module and type has namesakes. Each value must keep its own type."""

import random
from dataclasses import dataclass, field

import harness
import shipping


@dataclass
class Node:
    """A package, or the program. A type is known by the folder of the package that declares it."""

    name: str
    major: int
    needs: list["Node"]
    results: list[str] = field(default_factory=list)  # the types of its functions get0, get1 and so on
    box: str = ""  # the type that it re-exports as Box, if any

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.major}"

    def block(self) -> str:
        needs = "".join(f"need {need.name} {need.major}.0.0 -\n" for need in self.needs)
        return f"at {self.folder}\npackage {self.name} {self.major}.0.0\n{needs}"


class Graphs(shipping.Case):
    def node(self, rng: random.Random, name: str, major: int, earlier: list[Node]) -> Node:
        chosen = {node.name: node for node in rng.sample(earlier, min(len(earlier), 3)) if node.name != name}
        node = Node(name, major, list(chosen.values()))
        self.write(f"{node.folder}/util.src", f'pub record Box {{ fn owner(self) -> string {{ "{node.folder}" }} }}\n')
        return node

    def package(self, rng: random.Random, node: Node) -> None:
        ways = [("util", node.folder)] + [(need.name, need.box) for need in node.needs if need.box]
        lines = ["import util", *(f"import {need.name}" for need in node.needs)]
        if rng.random() < 0.8:
            module, node.box = rng.choice(ways)
            lines.append(f"pub import {module}.{{Box}}")
        for number, (module, owner) in enumerate(ways):
            lines.append(f"pub fn get{number}() -> {module}.Box {{ {module}.Box() }}")
            lines.append(f"pub fn take{number}(box: {module}.Box) -> string {{ box.owner() }}")
            node.results.append(owner)
        self.write(f"{node.folder}/{node.name}.src", "\n".join(lines) + "\n")

    def check(self, rng: random.Random) -> None:
        nodes: list[Node] = []
        for name in "abcde":
            for major in range(1, rng.randint(1, 2) + 1):
                nodes.append(self.node(rng, name, major, nodes))
                self.package(rng, nodes[-1])
        app = self.node(rng, "app", 1, nodes)
        values = [("util.Box()", app.folder), *((f"{need.name}.Box()", need.box) for need in app.needs if need.box)]
        takers: list[tuple[str, str]] = []
        for need in app.needs:
            values += [(f"{need.name}.get{number}()", owner) for number, owner in enumerate(need.results)]
            takers += [(f"{need.name}.take{number}", owner) for number, owner in enumerate(need.results)]
        uses = [(f"{value}.owner()", owner) for value, owner in values]
        uses += [(f"{taker}({value})", owner) for value, owner in values for taker, taken in takers if taken == owner]
        rng.shuffle(uses)
        imports = "".join(f"import {name}\n" for name in ["util", *(need.name for need in app.needs)])
        self.write("app-1/main.src", imports + "fn main() {\n" + "".join(f"print({use})\n" for use, _ in uses) + "}\n")
        self.write("plan", app.block() + "main main\n" + "".join(node.block() for node in nodes))
        self.pack("--plan", "plan", "-o", "app.tar")
        self.call("langrun", "app.tar", stdout="".join(f"{owner}\n" for _, owner in uses))

    def test_values_keep_their_types(self):
        for seed in range(60 if harness.ALL else 25):
            with self.subTest(seed):
                self.check(random.Random(seed))
