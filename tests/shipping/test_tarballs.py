"""langrun on archives that other tools made."""

import gzip
import io
import os
import random
import shutil
import tarfile

import harness
import shipping
from shipping import OUTPUT

MAKERS = [
    ("gtar", "--format=gnu"), ("gtar", "--format=pax"), ("gtar", "--format=ustar"), ("gtar", "--format=oldgnu"),
    ("bsdtar",), ("bsdtar", "--format=pax"), ("bsdtar", "--format=gnutar"), ("bsdtar", "--format=ustar"),
]
PYTHON_FORMATS = [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT]
UTF8 = {**os.environ, "LC_ALL": "C.UTF-8"}


class Archives(shipping.Case):
    def setUp(self):
        super().setUp()
        self.units()

    def runs(self, name="app.tar", stdout=OUTPUT):
        self.call("langrun", name, stdout=stdout)

    def refused(self, *pieces, name="app.tar"):
        self.call("langrun", name, status=125, stdout="", stderr=[name, *pieces])

    def python_archive(self, *extra, form=tarfile.PAX_FORMAT):
        """app/ as an archive, followed by entries that are given as (name, content, other fields)."""
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", format=form) as archive:
            archive.add(self.folder / "app", ".")
            for name, content, fields in extra:
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                for field, value in fields.items():
                    setattr(entry, field, value)
                archive.addfile(entry, io.BytesIO(content))
        return buffer.getvalue()

    def every_maker(self, stdout, ustar=True):
        for maker in MAKERS:
            if "--format=ustar" in maker and not ustar:
                continue
            for layout in (["-cf", "app.tar", "-C", "app", "."], ["-czf", "app.tar", "app"]):
                with self.subTest(maker=maker, layout=layout):
                    self.tool(*maker, *layout, env=UTF8)
                    self.runs(stdout=stdout)
        for form in PYTHON_FORMATS[:None if ustar else -1]:
            with self.subTest(python=form):
                self.write("app.tar", self.python_archive(form=form))
                self.runs(stdout=stdout)


class Everywhere(Archives):
    targets = harness.EVERYWHERE

    def test_plain_and_gzipped(self):
        self.tool("tar", "-cf", "app.tar", "-C", "app", ".")
        self.tool("tar", "-czf", "é日本.tar.gz", "app")
        shutil.rmtree(self.folder / "app")
        self.runs()
        self.runs("é日本.tar.gz")
        self.assertEqual(sorted(os.listdir(self.folder)), ["app.tar", "é日本.tar.gz"])


class Accepted(Archives):
    def test_names_past_100_bytes_or_not_ascii(self):
        long = "d" * 90 + "/" + "é日本😀" * 5
        self.write(f"app/assets/{long}", "far")
        self.every_maker(f"one\n{long}=far\ngreeting.txt=hello\n[]\n")

    def test_names_that_only_an_extension_can_hold(self):
        long = "d" * 200 + "/" + "e" * 200
        self.write(f"app/assets/{long}", "far")
        (self.folder / "app/assets/link").symlink_to(long)
        self.every_maker(f"one\n{long}=far\ngreeting.txt=hello\nlink=far\n[]\n", ustar=False)

    def test_git_archive(self):
        git = ["git", "-C", "app", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        self.tool(*git, "init")
        self.tool(*git, "add", "--force", ".")
        self.tool(*git, "commit", "--no-gpg-sign", "-m", "Add")
        for options in (["--format=tar"], ["--format=tar.gz", "--prefix=app-1.0/"], ["--prefix=a/b/"]):
            self.write("app.tar", self.tool(*git, "archive", *options, "HEAD").out)
            self.runs()

    def test_one_top_folder_may_be_part_of_a_module_name(self):
        self.write("tool/net/main.src", 'module net.main\nfn main() { print("inner") }')
        self.call("langc", "tool/net/main.src")
        self.tool("tar", "-cf", "app.tar", "-C", "tool", "net")
        self.runs(stdout="inner\n")

    def test_twins_from_macos_are_ignored(self):
        twin = b"\0\5\26\7\0\2\0\0Mac OS X"
        for name in ("._app", "._top.bc", "app/._app.bc", "app/net/._feed.bc", "app/assets/._greeting.txt"):
            self.write(name, twin)
        self.tool("gtar", "-cf", "app.tar", "._app", "._top.bc", "app")
        self.runs()
        self.runs("app/app.bc")

    def test_the_last_entry_wins(self):
        for maker in ("gtar", "bsdtar"):
            self.units()
            self.tool(maker, "-cf", "app.tar", "-C", "app", ".")
            self.write("app/net/feed.src", shipping.feed("two"))
            self.call("langc", "app/app.src")
            self.tool(maker, "-rf", "app.tar", "-C", "app", "net/feed.bc")
            self.runs(stdout=OUTPUT.replace("one", "two"))

    def test_hard_links(self):
        os.link(self.folder / "app/net/feed.bc", self.folder / "app/a-copy")
        os.link(self.folder / "app/assets/greeting.txt", self.folder / "app/assets/other.txt")
        self.every_maker("one\ngreeting.txt=hello\nother.txt=hello\n[]\n")

    def test_a_hard_link_keeps_the_content_that_it_was_made_to(self):
        link = ("assets/old.txt", b"", {"type": tarfile.LNKTYPE, "linkname": "./assets/greeting.txt"})
        self.write("app.tar", self.python_archive(link, ("assets/greeting.txt", b"new", {})))
        self.runs(stdout="one\ngreeting.txt=new\nold.txt=hello\n[]\n")

    def test_an_unknown_type_is_a_file_but_a_label_or_an_access_list_is_none(self):
        kinds = [(f"assets/{kind}", b"x", {"type": kind.encode()}) for kind in "7ZVAM"]
        self.write("app.tar", self.python_archive(*kinds))
        self.runs(stdout="one\n7=x\nZ=x\ngreeting.txt=hello\n[]\n")

    def test_a_checksum_of_signed_bytes(self):
        tar = bytearray(self.python_archive(("assets/é", b"x", {}), form=tarfile.USTAR_FORMAT))
        at = tar.index("assets/é".encode())
        unsigned, signed = tarfile.calc_chksums(tar[at:at + 512])
        self.assertNotEqual(unsigned, signed)
        tar[at + 148:at + 154] = b"%06o" % signed
        self.write("app.tar", bytes(tar))
        self.runs(stdout="one\ngreeting.txt=hello\né=x\n[]\n")

    def test_a_symbolic_link_never_leaves_the_archive(self):
        outside = self.write("outside.txt", "private")
        targets = [str(outside), "../../outside.txt", "link2"]
        links = [(f"assets/link{i}", b"", {"type": tarfile.SYMTYPE, "linkname": to}) for i, to in enumerate(targets)]
        self.write("app.tar", self.python_archive(*links))
        self.runs()

    def test_links_to_folders_are_listed_as_on_disk(self):
        self.write("app/data/deep/more.txt", "more")
        self.write("app/other/far.txt", "far")
        (self.folder / "app/assets/greeting.txt").rename(self.folder / "app/data/greeting.txt")
        (self.folder / "app/assets").rmdir()
        for link, to in [("assets", "data"), ("data/sub", "../other"), ("data/broken", "absent"), ("again", ".")]:
            (self.folder / "app" / link).symlink_to(to)
        self.tool("tar", "-cf", "app.tar", "app")
        self.runs(stdout="one\ndeep/more.txt=more\ngreeting.txt=hello\nsub/far.txt=far\n[]\n")

    def test_a_cycle_of_links_to_folders_ends_the_listing(self):
        for count in (1, 2, 500):
            links = [(f"assets/link{i}", b"", {"type": tarfile.SYMTYPE, "linkname": "."}) for i in range(count)]
            self.write("app.tar", self.python_archive(*links))
            self.call("langrun", "app.tar", status=1, stderr="assets/: links to folders form a cycle")

    def test_several_gzip_members_and_padding(self):
        tar = self.python_archive()
        for cuts in ([1], [512, 513], [700, 700, 3000]):
            pieces = [tar[start:end] for start, end in zip([0, *cuts], [*cuts, None])]
            self.write("app.tar", b"".join(map(gzip.compress, pieces)) + bytes(100))
            self.runs()

    def test_without_the_end_marker(self):
        tar = self.python_archive()
        self.write("app.tar", tar[:(len(tar.rstrip(b"\0")) + 511) // 512 * 512])
        self.runs()

    def test_from_a_pipe(self):
        self.call("langrun", "/dev/stdin", input=gzip.compress(self.python_archive()), stdout=OUTPUT)

    def test_the_entry(self):
        self.compile('fn main() { print("other") }', "app/other")
        self.write("app.tar", self.python_archive())
        self.refused("app, other", "--main")
        self.call("langrun", "--main", "other", "app.tar", stdout="other\n")
        self.write("app.tar", self.python_archive(("lang.manifest", b"\xef\xbb\xbfmain other\r\nlater 1\r\n", {})))
        self.runs(stdout="other\n")

    def test_as_a_library(self):
        self.tool("tar", "-czf", "lib.tar.gz", "-C", "app", "net")
        shutil.rmtree(self.folder / "app/net")
        self.call("langrun", "-L", "lib.tar.gz", "app/app.bc", stdout=OUTPUT)
        self.call("langrun", "app/app.bc", env={"LANGRUN_PATH": self.folder / "lib.tar.gz"}, stdout=OUTPUT)
        self.call("langrun", "app/app.bc", env={"LANGRUN_PATH": "lib.tar.gz"}, status=125, stderr="net.feed")


class Refused(Archives):
    def test_names_that_lead_outside(self):
        for name in ("../x", "/x", "a/../../x", "a/" * 80 + "../x"):
            for form in PYTHON_FORMATS:
                with self.subTest(name=name, form=form):
                    self.write("app.tar", self.python_archive((name, b"x", {}), form=form))
                    self.refused(f"`{name}`", "outside")
        for maker in ("gtar", "bsdtar"):
            self.tool(maker, "-cPf", "../app.tar", "../app/app.bc", cwd=self.folder / "app")
            self.refused("`../app/app.bc`")

    def test_cut_short(self):
        tar = self.python_archive()
        used = len(tar.rstrip(b"\0"))
        with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
            between_entries = {entry.offset for entry in archive}
        for size in sorted({300, *range(512, used, 512 * 3), *range(700, used, 1111)} - between_entries):
            with self.subTest(size=size):
                self.write("app.tar", tar[:size])
                self.refused("cut short")
        packed = gzip.compress(tar)
        for size in (2, 10, len(packed) // 2, len(packed) - 8, len(packed) - 1):
            with self.subTest(gzipped=size):
                self.write("app.tar", packed[:size])
                self.refused("cut short")

    def test_damaged(self):
        tar = self.python_archive(form=tarfile.GNU_FORMAT)
        self.write("app.tar", tar[:515] + b"?" + tar[516:])
        self.refused("damaged")
        packed = gzip.compress(tar)
        self.write("app.tar", packed[:-6] + bytes([packed[-6] ^ 1]) + packed[-5:])
        self.refused("damaged")

    def test_a_changed_byte_never_crashes(self):
        tar, chance = self.python_archive(), random.Random(5)
        for _ in range(500 if harness.ALL else 40):
            changed = bytearray(tar)
            changed[chance.randrange(len(tar.rstrip(b"\0")))] ^= 1 << chance.randrange(8)
            self.write("app.tar", bytes(changed))
            self.assertIn(self.call("langrun", "--check", "app.tar", status=None).status, (0, 125))

    def test_past_the_limit(self):
        zeros = gzip.compress(bytes(8 << 20))
        for form in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
            entry = tarfile.TarInfo("assets/huge")
            entry.size = 16 << 30
            self.write("app.tar", gzip.compress(entry.tobuf(form)) + zeros * 2048)
            self.refused("`assets/huge`", "limit of 512 MiB")

    def test_sparse_files(self):
        for size, status, cause in [(1 << 20, 1, "sparse file"), (1 << 30, 125, "limit of 512 MiB")]:
            with open(self.folder / "app/assets/holes", "wb") as holes:
                holes.truncate(size)
            if os.stat(holes.name).st_blocks > 64:
                self.skipTest("this file system has no holes")
            for form in ("gnu", "pax"):
                self.tool("gtar", "--sparse", f"--format={form}", "-cf", "app.tar", "app")
                self.call("langrun", "app.tar", status=status, stderr=["assets/holes", cause])

    def test_other_files(self):
        self.write("app.tar", gzip.compress(b"just text"))
        self.refused("does not hold a tar archive")
        with tarfile.open(self.folder / "app.tar", "w:xz") as archive:
            archive.add(self.folder / "app", ".")
        self.refused("xz")
        self.tool("tar", "-cf", "app.tar", "app/app.src")
        self.refused("no units")
        self.tool("gtar", "-cf", "app.tar", "-T", "/dev/null")
        self.refused("no units")
