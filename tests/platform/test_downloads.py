"""http.download against servers on loopback: resuming, and what is left after each failure."""

import os
import threading
import time

import children
import harness
import servers
from fetching import CONTENT, HELLO, Client

OTHER = CONTENT[::-1]


class Downloads(Client):
    def setUp(self):
        super().setUp()
        self.site = servers.start(self, {}, self.tls)

    def save(self, page, path="/", **options):
        self.site.pages[path] = page
        (line,) = self.fetch("save", self.site.url + path, "out", **options)
        return line

    def cut(self, headers=None):
        """Leaves the first 1000 bytes."""

        def page(request):
            request.close_connection = True
            request.reply(CONTENT[:1000], 200, {"Content-Length": len(CONTENT), **headers})

        self.assertIn("cut short", self.save(servers.file(CONTENT, cut=1000) if headers is None else page))

    def assert_saved(self, content):
        self.assertEqual(os.listdir(self.folder), ["out"])
        self.assertTrue((self.folder / "out").read_bytes() == content)

    def test_resumes_and_keeps_the_old_file_until_then(self):
        self.write("out", "old")
        self.cut()
        self.assertRegex(self.save(lambda request: request.reply(b"busy", 503)), "^BadStatus: .*503")
        self.assertEqual((self.folder / "out").read_text(), "old")
        self.assertEqual(self.save(servers.file(CONTENT)), "from 1000")
        self.assert_saved(CONTENT)

    def test_starts_again_when_it_must(self):
        def ranged(status, fields, body=b""):
            def page(request):
                if request.headers["Range"]:
                    return request.reply(body, status, fields)
                request.reply(OTHER)

            return page

        pages = {
            "changed": servers.file(OTHER),
            "ignores Range": lambda request: request.reply(OTHER),
            "416": ranged(416, {"Content-Range": "bytes */10"}),
            "ignores If-Range": ranged(206, {"ETag": '"2"', "Content-Range": "bytes 1000-699999/700000"}, OTHER[1000:]),
            "leaves a gap": ranged(206, {"Content-Range": "bytes 1001-699999/700000"}, OTHER[1001:]),
            "another size": ranged(206, {"Content-Range": "bytes 1000-1000/1001"}, b"x"),
            "no Content-Range": ranged(206, {}, OTHER[1000:]),
        }
        for name, page in pages.items():
            with self.subTest(name):
                self.cut()
                self.assertEqual(self.save(page), "from 0")
                self.assert_saved(OTHER)
        self.cut()
        self.assertEqual(self.save(servers.file(CONTENT), "/another"), "from 0")

    def test_validators(self):
        self.cut({"ETag": 'W/"1"'})
        self.cut({})
        self.assertEqual(os.listdir(self.folder), [])
        date = "Wed, 01 Jan 2020 00:00:00 GMT"
        self.cut({"Last-Modified": date})

        def in_overlapping_parts(request):
            first = int(request.headers["Range"][6:-1]) - 10
            part = CONTENT[first:][:300_000]
            request.reply(part, 206, {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(CONTENT)}"})

        self.assertEqual(self.save(in_overlapping_parts), "from 1000")
        self.assertEqual(self.site.log[-1][2]["if-range"], date)
        self.assert_saved(CONTENT)

    def test_a_whole_part_is_not_fetched_again(self):
        self.cut()
        self.write("out.part", CONTENT)
        self.assertEqual(self.save(servers.file(CONTENT)), f"from {len(CONTENT)}")
        self.assert_saved(CONTENT)

    def test_resumes_after_a_kill_or_cancelling(self):
        page = self.site.pages["/"] = servers.file(CONTENT, cut=1000, stall=True)
        child = self.start("save", self.site.url + "/", "out")
        part = self.folder / "out.part"
        harness.wait_until(lambda: part.exists() and part.stat().st_size == 1000)
        child.kill()
        child.wait()
        self.assertEqual(self.save(page), "from 1000")
        self.assert_saved(CONTENT)
        self.fetch("save-some", self.site.url + "/", "out")
        self.assertEqual(sorted(os.listdir(self.folder)), ["out", "out.part", "out.part.info"])
        self.assertEqual(self.save(page), "from 1000")

    def test_downloads_of_one_path_take_turns(self):
        alone, overlaps = threading.Lock(), []

        def page(request):
            overlaps.append(alone.locked())
            with alone:
                request.reply(CONTENT[:1000], 200, {"Content-Length": len(CONTENT)})
                time.sleep(0.02)
            request.wfile.write(CONTENT[1000:])

        self.site.pages["/"] = page
        for child in [self.start("save-thrice", self.site.url, "out") for _ in range(3)]:
            self.finish(child)
        self.assertEqual(overlaps, [False] * 9)
        self.assert_saved(CONTENT)

    def test_places_that_cannot_be_written(self):
        (self.folder / "out").mkdir()
        self.assertRegex(self.save(HELLO), "^NotSaved: cannot save .*out: ")
        self.assert_lines(self.fetch("save", self.site.url, "none/out"), "^NotSaved: .*no such file or directory")
        self.assertEqual(self.site.log, [])


class Posix(Client):
    skip = ("win32",)

    def test_a_full_disk(self):
        site = servers.start(self, {"/": servers.file(CONTENT)})
        old = self.write("out", "old")
        lines = self.fetch("save", site.url, "out", preexec_fn=children.limit_files(300_000))
        self.assert_lines(lines, "^NotSaved: .*out.part: file too large")
        self.assertEqual((os.listdir(self.folder), old.read_text()), (["out"], "old"))

    def test_a_pipe_is_not_replaced(self):
        os.mkfifo(self.folder / "out")
        child = self.start("save", servers.start(self, {"/": HELLO}).url, "out")
        self.assertEqual((self.folder / "out").read_text(), "hello")
        self.assertEqual(self.finish(child), ["from 0"])
        self.assertTrue((self.folder / "out").is_fifo())
