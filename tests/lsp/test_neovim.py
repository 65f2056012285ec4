"""Drives `lang lsp` through Neovim, with the settings that the manual gives. neovim.lua is the user."""

import os
import re
from pathlib import Path

import harness

LIBRARY = "/// Says hello.\npub fn greet(name: string, times: int = 1) -> string { name.repeat(times) }\n"
CLIENT = 'import lib\n\nfn main() {\n    print("😀" + lib.greet("you"))\n}\n'


class Neovim(harness.Case):
    skip = ("win32",)

    def test_a_session(self):
        harness.need("nvim")
        manual = (harness.ROOT / "docs/editing.md").read_text(encoding="utf-8")
        self.write("settings.lua", re.search(r"(?s)### Neovim.*?```lua\n(.*?)```", manual)[1])
        self.write("lib.src", LIBRARY)
        self.write("app.src", CLIENT.replace("\n", "\r\n"))
        homes = {f"XDG_{kind}_HOME": self.folder / ".home" for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
        path = f"{self.target.build}{os.pathsep}{os.environ['PATH']}"
        script = Path(__file__).with_name("neovim.lua")
        result = harness.execute(
            ["nvim", "--headless", "--clean", "-n", "-c", "lua dofile(vim.env.SCRIPT)", "-c", "cquit"],
            cwd=self.folder,
            env=self.target.environment({**homes, "PATH": path, "SCRIPT": script, "LANG_CACHE": None}),
        )
        self.assertEqual(result.status, 0, result)
        saved = 'import lib\nimport std.math\n\nfn main() {\n    print("😀" + lib.hail("you"))\n    print(math.pi)\n}\n'
        self.assertEqual((self.folder / "app.src").read_bytes().decode(), saved.replace("\n", "\r\n"))
        self.call("lang", "run", "app.src", stdout="😀you\n3.141592653589793\n")
