"""The programs at a hundredth of their size, whose output each folder's small.txt holds."""
import re

# Every program, in every language, takes its size from top-level constants with these names.
SIZE = re.compile(r"^((?:let|const) (?:inputs|steps)\b[^=]*= )(\d+)", re.MULTILINE | re.IGNORECASE)


def shrink(source: str) -> str:
    return SIZE.sub(lambda found: found[1] + str(max(int(found[2]) // 100, 1)), source)
