"""std.hash, std.date, std.gzip and std.tar beside Python's own modules."""

import bz2
import datetime
import gzip
import hashlib
import io
import os
import random
import stat
import tarfile

import harness


class Hash(harness.Case):
    targets = harness.EVERYWHERE

    def test_sha256_of_every_length_in_any_pieces(self):
        data = random.Random(1).randbytes(300)
        self.write("data", data)
        self.run_source("""
            import std.fs
            import std.hash
            fn main() {
                let data = fs.read_bytes("data")
                let running = hash.Sha256()
                for size in 0..data.len() {
                    let whole = hash.sha256_bytes(data.slice(0, size))
                    let pieces = hash.Sha256()
                    pieces.append(data.slice(0, size / 3).to_string())
                    pieces.extend(data.slice(size / 3, size))
                    assert(whole == running.hex() && whole == pieces.hex())
                    running.extend(data.slice(size, size + 1))
                    print(whole)
                }
            }""", stdout="".join(hashlib.sha256(data[:size]).hexdigest() + "\n" for size in range(len(data))))


class Date(harness.Case):
    def test_random_moments(self):
        chance = random.Random(1)
        given = wanted = ""
        for _ in range(500):
            zone = datetime.timezone(datetime.timedelta(minutes=chance.randrange(-1439, 1440)))
            seconds = chance.randrange(-62_135_000_000, 253_402_000_000)
            moment = datetime.datetime.fromtimestamp(seconds, zone)
            year, week, day = moment.isocalendar()
            dates = [moment.date().isoformat(), f"{year:04}-W{week:02}-{day}", f"{moment.year:04}{moment:%j}"]
            given += f"{chance.choice(dates)}T{moment.timetz().isoformat()}\n"
            later = (moment + datetime.timedelta(days=1, seconds=-7)).astimezone(datetime.timezone.utc)
            wanted += f"{seconds} {day} {moment.isoformat()} {later.isoformat()}\n".replace("+00:00", "Z")
        self.run_source("""
            import std.date
            import std.io
            fn main() {
                while let line = io.read_line() {
                    let moment = date.parse(line)
                    assert(date.from_unix(moment.to_unix(), moment.offset) == moment)
                    let later = moment.add(days: 1, seconds: -7).at_offset(0)
                    print("${int(moment.to_unix())} ${moment.weekday()} ${moment.iso()} ${later.iso()}")
                }
            }""", input=given, stdout=wanted)


class Gzip(harness.Case):
    targets = harness.EVERYWHERE

    def test_whole_damaged_and_too_large(self):
        data = random.Random(1).randbytes(1000) * 3000
        packed = gzip.compress(data)
        cases = [
            (packed, hashlib.sha256(data).hexdigest()),
            (gzip.compress(b"a") + gzip.compress(b"") + gzip.compress(b"b") + bytes(9),
             hashlib.sha256(b"ab").hexdigest()),
            (gzip.compress(data + b"!"), "it holds more than the limit of 3000000 bytes"),
            (packed[:-1], "it is cut short"),
            (packed[:2], "it is cut short"),
            (packed[:-8] + bytes(8), "it is damaged: incorrect data check"),
            (packed + b"junk", "something else follows its end"),
            (b"", "it does not start as gzip does"),
        ]
        names = [self.write(f"{number}.gz", content).name for number, (content, _) in enumerate(cases)]
        self.run_source("""
            import std.fs
            import std.gzip
            import std.hash
            import std.os
            fn main() {
                for name in os.args() {
                    print(try {
                        hash.sha256_bytes(gzip.decompress(fs.read_bytes(name), limit: 3_000_000))
                    } catch error: gzip.Invalid {
                        error.reason
                    })
                }
            }""", *names, stdout="".join(wanted + "\n" for _, wanted in cases))


LIST = """
import std.fs
import std.os
import std.tar
fn main() {
    for name in os.args() {
        try {
            for entry in tar.read(fs.read_bytes(name)) {
                print("${entry.name} ${entry.kind} ${entry.mode} ${entry.modified} ${entry.target}${entry.data.len()}")
            }
        } catch error: tar.Invalid {
            print(error.reason)
        }
    }
}"""
EXTRACT = """
import std.fs
import std.tar
fn main() { tar.extract(tar.read(fs.read_bytes("in.tar")), "out") }"""
LONG = "é" * 40 + "/" + "n" * 90


def archive(*entries, form=tarfile.PAX_FORMAT, time=1000):
    """Each entry is a name, a type, a mode, and the content or the target."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form, encoding="utf-8") as tar:
        for name, kind, mode, content in entries:
            info = tarfile.TarInfo(name)
            info.type, info.mode, info.mtime = kind, mode, time
            if kind == tarfile.REGTYPE:
                info.size = len(content)
            else:
                info.linkname = content
            tar.addfile(info, io.BytesIO(content.encode()))
    return out.getvalue()


def with_field(content, offset, value):
    """An archive whose first header has other bytes at an offset, and the right checksum for them."""
    changed = bytearray(content)
    changed[offset:offset + len(value)] = value
    changed[148:154] = b"%06o" % tarfile.calc_chksums(changed[:512])[0]
    return bytes(changed)


def file(name, content="text", mode=0o644):
    return name, tarfile.REGTYPE, mode, content


def link(name, target, kind=tarfile.SYMTYPE):
    return name, kind, 0o777, target


class Tar(harness.Case):
    targets = harness.EVERYWHERE

    def test_every_format(self):
        entries = [("./", tarfile.DIRTYPE, 0o755, ""), ("./d/", tarfile.DIRTYPE, 0o755, ""), file(LONG, "x" * 513),
                   file("empty", ""), link("soft", "d"), link("hard", LONG[41:], tarfile.LNKTYPE),
                   ("pipe", tarfile.FIFOTYPE, 0o600, "")]
        entries.insert(3, file(LONG[41:]))
        wanted = (f"d Dir 493 T 0\n{LONG} File 420 T 513\n{LONG[41:]} File 420 T 4\nempty File 420 T 0\n"
                  "soft Link 511 T d0\nhard File 511 T 4\npipe Other 384 T 0\n")
        forms = [(tarfile.USTAR_FORMAT, 7), (tarfile.GNU_FORMAT, -5), (tarfile.GNU_FORMAT, 1 << 40),
                 (tarfile.PAX_FORMAT, 1.5)]
        for number, (form, time) in enumerate(forms):
            content = archive(*entries, form=form, time=time)
            self.write(str(number), gzip.compress(content) if number % 2 else content)
        self.run_source(LIST, "0", "1", "2", "3",
                        stdout="".join(wanted.replace(" T ", f" {float(time)} ") for _, time in forms))

    def test_rare_types(self):
        kinds = [(kind, kind.encode(), 0o600, "") for kind in "7ZVAM"]
        self.write("kinds", archive(*kinds))
        self.write("solaris", with_field(archive(file(LONG)), 156, tarfile.SOLARIS_XHDTYPE))
        self.run_source(LIST, "kinds", "solaris", stdout="7 File 384 1000.0 0\nZ File 384 1000.0 0\n"
                        f"M Other 384 1000.0 0\n{LONG} File 420 1000.0 4\n")

    def test_damage_is_refused_in_the_same_words_by_both_readers(self):
        good, long = archive(file("a"), file("b"), form=tarfile.USTAR_FORMAT), archive(file(LONG))
        packed = gzip.compress(good, 0)
        cases = {
            good[:300]: "it is cut short, at byte 0",
            good[:514]: "it is cut short, at byte 0, in `a`",
            good[:1000]: "it is cut short, at byte 0, in `a`",
            good[:1100]: "it is cut short, at byte 1024",
            long[:1024]: "it is cut short, at byte 1024",
            long[:1024] + bytes(1024): "it is cut short, at byte 1024",
            long[:1540]: f"it is cut short, at byte 1024, in `{LONG}`",
            archive(file("\x1b[2J"))[:514]: "it is cut short, at byte 0, in `?[2J`",
            b"c" + good[1:]: "a header is damaged, at byte 0",
            good[:1024] + b"c" + good[1025:]: "a header is damaged, at byte 1024",
            good[:1024] + bytes(512) + good[1536:]: "a header is damaged, at byte 1024",
            with_field(good, 124, b"-1\0"): "a header is damaged, at byte 0",
            with_field(good, 124, b"\xff" * 12): "a header is damaged, at byte 0",
            long.replace(b" path=", b" path "): "a pax header is damaged, at byte 0",
            long.replace(b" path=", b" size="): "a pax header is damaged, at byte 0",
            archive(link("a", "b", tarfile.LNKTYPE)): "`a` is a link to `b`, which does not come before it, at byte 0",
            packed[:99]: "invalid gzip data at byte 99: it is cut short",
            packed[:-8] + bytes(8): f"invalid gzip data at byte {len(packed) - 4}: it is damaged: incorrect data check",
            packed + b"\x1fjunk": f"invalid gzip data at byte {len(packed)}: something else follows its end",
            gzip.compress(b"text"): "it is gzipped, but does not hold a tar archive",
            bz2.compress(good): "it is compressed with bzip2, but only tar and gzip can be read",
        }
        names = [self.write(f"{number}.tar", content).name for number, content in enumerate(cases)]
        self.run_source(LIST, *names, stdout="".join(reason + "\n" for reason in cases.values()))
        for name, reason in zip(names, cases.values()) if self.target.name == harness.NATIVE else []:
            self.call("langrun", name, status=125, stderr=f"{name}: {reason}\n")

    def test_other_files_are_refused(self):
        names = [self.write(str(number), content).name for number, content in enumerate([b"", b"text\n" * 200])]
        self.run_source(LIST, *names, stdout="it does not start as tar does\n" * 2)

    def test_the_end_marker_may_be_missing(self):
        whole = archive(file("a"), form=tarfile.USTAR_FORMAT)
        parts = [whole[:1024], whole[:1100], whole[:1536], gzip.compress(whole[:1024]), whole[:2048] + b"more"]
        names = [self.write(str(number), content).name for number, content in enumerate(parts)]
        self.run_source(LIST, *names, stdout="a File 420 1000.0 4\n" * len(parts))

    def test_extracts(self):
        self.write("in.tar", archive(file("a/b/é", "old"), ("c", tarfile.DIRTYPE, 0o755, ""), file("a/b/é", "new")))
        self.run_source(EXTRACT)
        self.assertEqual((self.folder / "out/a/b/é").read_text(), "new")
        self.assertTrue((self.folder / "out/c").is_dir())

    def test_a_name_that_leaves_the_folder_stops_it_before_any_write(self):
        unit = self.compile(EXTRACT).name
        names = ["../x", "a/../../x", f"{self.folder}/x"] + (["..\\x", "a:x", "nul"] if self.target.windows else [])
        for name in names:
            self.write("in.tar", archive(file("first"), file(name)))
            self.call("langrun", unit, status=1, stderr=f"`{name}`")
            self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["app.bc", "app.src", "in.tar"])


class PosixTar(harness.Case):
    skip = ("win32",)

    def test_what_tar_packs_comes_back(self):
        self.write(f"in/{LONG}", "long")
        self.write("in/bin/run", "#!/bin/sh\n").chmod(0o4755)
        os.symlink("bin/run", self.folder / "in/soft")
        os.link(self.folder / "in/bin/run", self.folder / "in/hard")
        self.tool("tar", "-C", "in", "-czf", "in.tar", ".")
        self.run_source(EXTRACT)
        self.tool("diff", "-r", "in", "out")
        self.assertEqual(os.readlink(self.folder / "out/soft"), "bin/run")
        self.assertEqual(stat.S_IMODE((self.folder / "out/bin/run").stat().st_mode), 0o755)

    def test_nothing_is_written_through_a_link(self):
        kept = self.write("other/x", "kept")
        self.write("in.tar", archive(link("x", "../other/x"), file("x"), link("d", "../other"), file("d/x")))
        self.run_source(EXTRACT, status=1, stderr="`d/x`")
        self.assertEqual((kept.read_text(), (self.folder / "out/x").read_text()), ("kept", "text"))
