"""Keeps a packed executable without its runtime, which is large and suits one system.

What is kept is the tie and then all that follows the runtime and its shelf, gzipped. docs/shipping.md gives the bytes.
"""

import gzip
import struct
import sys
import unittest
from pathlib import Path

MARK = b"Lang runtime 7f3a9c1e, packed: "
LABEL = b"tied to:"


def detach(executable: bytes) -> bytes:
    head, rest, checksums = struct.unpack("<3Q", executable[-40:-16])
    tie = executable.partition(MARK + b"\1" + LABEL)[2][:8] or bytes(8)
    return gzip.compress(tie + executable[-(head + rest + 8 * checksums + 40):], mtime=0)


def attach(runtime: Path, kept: Path, executable: Path) -> Path:
    if sys.platform == "darwin":
        raise unittest.SkipTest("a signed runtime cannot be marked")
    content = gzip.decompress(kept.read_bytes())
    marked = runtime.read_bytes().replace(MARK + b"\0" + LABEL + bytes(8), MARK + b"\1" + LABEL + content[:8])
    executable.write_bytes(marked + bytes(-len(marked) % 8) + content[8:])
    executable.chmod(0o755)
    return executable
