"""std.archive beside bsdtar, zip, unzip and the four compressors, and what only a POSIX system can show."""

import io
import os
import random
import subprocess
import tarfile
import zipfile

import children
import harness

TOOL = """
    import std.archive
    import std.archive.{Compression}
    import std.io
    import std.os
    fn main() {
        let ways = [
            "gzip": Compression.Gzip, "xz": Compression.Xz, "zstd": Compression.Zstd, "bzip2": Compression.Bzip2,
        ]
        try {
            match os.args() {
                ["extract", path, to] => archive.extract(path, to)
                ["create", path, folder] => archive.create(path, folder)
                ["timed", path, folder] => archive.create(path, folder, keep_times: true)
                [way] => {
                    let writer = archive.compress(io.stdout(), ways[way])
                    io.copy(io.stdin(), writer)
                    writer.close()
                }
                _ => io.copy(archive.decompress(io.stdin()), io.stdout())
            }
        } catch error: archive.Error {
            print(error.message())
        }
    }"""
ENDINGS = [".tar", ".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2", ".zip"]


class Archive(harness.Case):
    def setUp(self):
        super().setUp()
        self.compile(TOOL)

    def ours(self, *arguments, data=b"", locale="C", zone="UTC", **options):
        command = self.target.command("langrun") + ["--safe", "app.bc", *arguments]
        return self.other(*command, data=data, locale=locale, zone=zone, **options)

    def other(self, *command, data=b"", locale="C.UTF-8", zone="UTC", folder=".", **options):
        return subprocess.run(command, cwd=self.folder / folder, input=data, stdout=subprocess.PIPE, check=True,
                              env={**os.environ, "LC_ALL": locale, "TZ": zone}, timeout=60, **options).stdout

    def make_tree(self, name="tree", order=1):
        files = {"run": b"#!", "sub/é 日本": b"text", "sub/" + "ü" * 90: random.Random(1).randbytes(5000), "none": b""}
        for path, content in list(files.items())[::order]:
            os.utime(self.write(f"{name}/{path}", content), (10**9, 10**9))
        tree = self.folder / name
        (tree / "run").chmod(0o755)
        (tree / "none").chmod(0o400)
        (tree / "sub").chmod(0o700)
        (tree / "link").symlink_to("sub/é 日本")
        os.link(tree / "run", tree / "twin")
        os.utime(tree / "sub", (10**9, 10**9))

    def survey(self, name):
        top = self.folder / name
        return {str(path.relative_to(top)): os.readlink(path) if path.is_symlink() else
                (path.stat().st_mode, path.stat().st_mtime, path.is_file() and path.read_bytes())
                for path in top.rglob("*")}

    def test_others_agree_in_both_directions(self):
        harness.need("bsdtar", "zip", "unzip")
        self.make_tree()
        for ending in ENDINGS:
            with self.subTest(ending):
                self.other("bsdtar", "-caf", "theirs" + ending, "-C", "tree", ".")
                self.assertEqual(self.ours("extract", "theirs" + ending, "in" + ending), b"")
                self.assertEqual(self.ours("timed", "ours" + ending, "tree"), b"")
                (self.folder / ("out" + ending)).mkdir()
                self.other("bsdtar", "-xf", "ours" + ending, "-C", "out" + ending)
                for side in "in", "out":
                    self.assertEqual(self.survey(side + ending), self.survey("tree"))
                    self.assertEqual((self.folder / (side + ending) / "twin").stat().st_nlink, 1 + (ending != ".zip"))
        self.other("zip", "-qry", "../zipped.zip", ".", folder="tree")
        self.ours("extract", "zipped.zip", "zipped")
        self.other("unzip", "-q", "ours.zip", "-d", "unzipped")
        for name in "zipped", "unzipped":
            self.assertEqual(self.survey(name), self.survey("tree"))

    def test_compressors_agree_in_both_directions(self):
        data = random.Random(1).randbytes(300_000) + bytes(1_000_000)
        for program in "gzip", "xz", "zstd", "bzip2":
            harness.need(program)
            self.assertTrue(self.other(program, "-dc", data=self.ours(program, data=data)) == data, program)
            self.assertTrue(self.ours(data=self.other(program, "-c", data=data) * 2) == data * 2, program)

    def test_one_tree_gives_the_same_bytes(self):
        self.make_tree()
        self.make_tree("again", order=-1)
        os.utime(self.folder / "again/run")
        for ending in ENDINGS:
            self.ours("create", "a" + ending, "tree", zone="AAA-14")
            self.ours("create", "b" + ending, "again", zone="BBB12", locale="C.UTF-8")
            self.assertEqual((self.folder / ("a" + ending)).read_bytes(), (self.folder / ("b" + ending)).read_bytes())

    def test_names_in_a_tar_archive_keep_their_bytes(self):
        names = ["e\u0301", "é", os.fsdecode(b"caf\xe9")]
        for form in tarfile.PAX_FORMAT, tarfile.GNU_FORMAT:
            with tarfile.open(self.folder / "names.tar", "w", format=form) as archive:
                for name in names:
                    archive.addfile(tarfile.TarInfo(name))
            self.assertEqual(self.ours("extract", "names.tar", str(form)), b"")
            self.assertCountEqual(os.listdir(self.folder / str(form)), names)

    def test_a_sparse_file_has_its_holes_filled(self):
        harness.need("bsdtar")
        with open(self.write("tree/holes", ""), "wb") as file:
            file.seek(100_000)
            file.write(b"middle")
            file.truncate(300_000)
        self.other("bsdtar", "-cf", "holes.tar", "-C", "tree", "holes")
        self.ours("extract", "holes.tar", "out")
        self.assertTrue((self.folder / "out/holes").read_bytes() == (self.folder / "tree/holes").read_bytes())

    def test_nothing_is_written_outside(self):
        (self.folder / "outside").mkdir()
        (self.folder / "to").mkdir()
        (self.folder / "to/link").symlink_to("../outside")
        for name, reason in (f"{self.folder}/outside/f", b"leads outside"), ("link/f", b"leads through the link"):
            with tarfile.open(self.folder / "bad.tar", "w") as archive:
                archive.addfile(tarfile.TarInfo(name), io.BytesIO())
            self.assertIn(reason, self.ours("extract", "bad.tar", "to"))
            self.assertEqual((os.listdir(self.folder / "outside"), os.listdir(self.folder / "to")), ([], ["link"]))

    def test_zeros_may_follow_a_stream_but_a_damaged_one_may_not(self):
        for program in "gzip", "xz", "bzip2":
            harness.need(program)
            stream = self.other(program, "-c", data=b"text")
            self.assertEqual(self.ours(data=stream + bytes(1000)), b"text")
            self.assertIn(b"the stream: it is", self.ours(data=stream + b"?" + stream[1:]))

    def test_a_wrong_checksum_names_the_entry(self):
        with zipfile.ZipFile(self.folder / "a.zip", "w") as archive:
            archive.writestr("file", "content")
        self.write("a.zip", (self.folder / "a.zip").read_bytes().replace(b"content", b"CONTENT"))
        self.assertIn(b"a.zip, entry `file`: it is damaged", self.ours("extract", "a.zip", "out"))

    def test_a_write_that_finds_no_room_leaves_nothing(self):
        limit = children.limit_files(10_000)
        self.write("tree/big", random.Random(1).randbytes(2_000_000))
        self.ours("create", "a.tgz", "tree")
        before = sorted(self.folder.iterdir()), (self.folder / "a.tgz").read_bytes()
        self.assertEqual(self.ours("extract", "a.tgz", "out", preexec_fn=limit),
                         b"a.tgz, entry `big`: cannot write it in out: file too large\n")
        self.assertIn(b"file too large", self.ours("create", "a.tgz", "tree", preexec_fn=limit))
        self.assertTrue(before == (sorted(self.folder.iterdir()), (self.folder / "a.tgz").read_bytes()))
