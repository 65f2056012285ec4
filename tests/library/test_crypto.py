"""std.hash beside Python's own modules, and std.crypto beside minisign."""

import hashlib
import hmac
import random

import harness


class Digests(harness.Case):
    def test_every_length_whole_and_in_pieces(self):
        data = random.Random(1).randbytes(270)
        self.write("data", data)
        wanted = ""
        for size in range(len(data)):
            part, key = data[:size], data[size:]
            digests = [hashlib.sha1(part), hashlib.sha512(part), hashlib.blake2b(part),
                       hashlib.blake2b(part, digest_size=size % 64 + 1, key=key[:64]),
                       hmac.new(key, part, "sha256"), hmac.new(key, part, "sha512")]
            wanted += " ".join(digest.hexdigest() for digest in digests) + "\n"
        self.run_source("""
            import std.fs
            import std.hash
            fn main() {
                let data = fs.read_text("data")
                let (sha1, sha512, blake2b) = (hash.Sha1(), hash.Sha512(), hash.Blake2b())
                for size in 0..data.len() {
                    let (part, key) = (data[..size], data[size..])
                    let running = [sha1.hex(), sha512.hex(), blake2b.hex()]
                    assert(running == [hash.sha1(part), hash.sha512(part), hash.blake2b(part)])
                    let bytes = part.to_bytes()
                    assert(running == [hash.sha1_bytes(bytes), hash.sha512_bytes(bytes), hash.blake2b_bytes(bytes)])
                    let keyed = hash.blake2b(part, size % 64 + 1, key[..min(64, key.len())])
                    print((running + [keyed, hash.hmac_sha256(key, part), hash.hmac_sha512(key, part)]).join(" "))
                    sha1.append(key[..1])
                    sha512.append(key[..1])
                    blake2b.append(key[..1])
                }
            }""", stdout=wanted)


class Minisign(harness.Case):
    CHECK = """
        import std.crypto
        import std.fs
        import std.os
        fn main() {
            for name in os.args() {
                print(crypto.verify_minisign(fs.read_text("key.pub"), fs.read_text("data"), fs.read_text(name)))
            }
        }"""

    def setUp(self):
        super().setUp()
        harness.need("minisign")
        self.write("data", random.Random(1).randbytes(100_000))

    def sign(self):
        self.tool("minisign", "-G", "-W", "-p", "key.pub", "-s", "key")
        self.tool("minisign", "-S", "-s", "key", "-m", "data", "-x", "new", "-t", "café  ")
        self.tool("minisign", "-S", "-l", "-s", "key", "-m", "data", "-x", "legacy")
        return (self.folder / "new").read_text(encoding="utf-8")

    def test_we_accept_its_signatures_however_they_were_saved(self):
        text = self.sign()
        self.write("windows", "\ufeff" + text.replace("\n", "\r\n") + "\r\n")
        self.write("wide", text.encode("utf-16"))
        self.write("unended", text.rstrip("\n"))
        self.run_source(self.CHECK, "new", "legacy", "windows", "wide", "unended", stdout="true\n" * 5)
        self.write("data", "other")
        self.run_source(self.CHECK, "new", "legacy", stdout="false\n" * 2)

    def test_a_changed_signature_is_wrong(self):
        untrusted, rest = self.sign().encode().split(b"\n", 1)
        chance = random.Random(1)
        # The last digit of each line of base64 has bits that mean nothing, and so may its padding and its line end.
        lines = rest.split(b"\n")
        places = [(row, at) for row, line in enumerate(lines) for at in range(len(line.rstrip(b"=")) - (row != 1))]
        for number, (row, at) in enumerate(places):
            changed = [bytearray(line) for line in lines]
            changed[row][at] = chance.choice([byte for byte in b"Az09=\0\xff:" if byte != lines[row][at]])
            self.write(str(number), b"\n".join([untrusted, *changed]))
        self.run_source(self.CHECK, *map(str, range(len(places))), stdout="false\n" * len(places))

    def test_it_accepts_ours(self):
        key = self.run_source("""
            import std.crypto
            import std.fs
            fn main() {
                let secret = crypto.new_secret_key()
                fs.write_text("data.minisig", crypto.sign_minisign(secret, fs.read_text("data"), "version 1"))
                fs.write_text("bare", crypto.sign_minisign(secret, fs.read_text("data")))
                print(crypto.minisign_public_key(secret))
            }""").stdout.strip()
        self.assertIn("Trusted comment: version 1", self.tool("minisign", "-V", "-P", key, "-m", "data").stdout)
        self.tool("minisign", "-V", "-P", key, "-m", "data", "-x", "bare")
