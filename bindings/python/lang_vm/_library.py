"""Finds liblang, and declares the functions of lang.h that the binding uses."""

import ctypes
import functools
import os
import sys
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Optional

LIBRARY_NAMES = {"win32": "liblang-0.dll", "darwin": "liblang.0.dylib", "openbsd": "liblang.so.0.0"}
LIBRARY_NAME = next((name for system, name in LIBRARY_NAMES.items() if sys.platform.startswith(system)), "liblang.so.0")
PACKAGE = Path(__file__).resolve().parent

VM, HANDLE = c_void_p, c_uint64
# The result, then the parameters.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "lang_new": (VM, c_void_p, c_void_p, c_uint64),
    "lang_free": (None, VM),
    "lang_error": (c_char_p, VM),
    "lang_set_max_heap": (None, VM, c_uint64),
    "lang_set_budget": (None, VM, c_int64),
    "lang_budget": (c_int64, VM),
    "lang_collect": (c_int, VM),
    "lang_add": (c_int, VM, c_char_p, c_char_p, c_size_t, POINTER(c_char_p)),
    "lang_add_path": (c_int, VM, c_char_p, POINTER(c_char_p)),
    "lang_grant": (c_int, VM, c_uint, POINTER(c_char_p), c_size_t),
    "lang_declare": (c_int, VM, c_char_p, c_char_p),
    "lang_load": (c_int, VM, c_char_p, POINTER(HANDLE)),
    "lang_call": (c_int, VM, c_char_p, c_char_p, c_size_t, POINTER(HANDLE)),
    "lang_end": (c_int, VM, HANDLE),
    "lang_next": (c_int, VM, HANDLE, POINTER(c_int)),
    "lang_event_name": (c_char_p, VM, HANDLE),
    "lang_event_text": (c_void_p, VM, HANDLE, POINTER(c_size_t)),
    "lang_event_object": (HANDLE, VM, HANDLE),
    "lang_reply": (c_int, VM, HANDLE, c_char_p, c_size_t),
    "lang_throw": (c_int, VM, HANDLE, c_char_p, c_size_t, HANDLE),
    "lang_object_new": (c_int, VM, c_void_p, POINTER(HANDLE)),
    "lang_get_int": (c_int, VM, HANDLE, c_size_t, POINTER(c_int64)),
}


def find_unpackaged_library() -> Optional[Path]:
    """The file that LANG_LIBRARY names, or else the one built in the checkout that holds this file."""
    named = os.environ.get("LANG_LIBRARY")
    if named:
        return Path(named).resolve()
    if PACKAGE.parent.parent.name != "bindings":
        return None
    checkout = PACKAGE.parents[2]
    built = (checkout / folder / ".libs" / LIBRARY_NAME for folder in ("build/native", "."))
    return next((path for path in built if path.exists()), None)


@functools.cache
def load() -> ctypes.CDLL:
    """Loads that library, or else the one inside the package, or else the system's."""
    packaged = PACKAGE / LIBRARY_NAME
    path = find_unpackaged_library() or (packaged if packaged.exists() else LIBRARY_NAME)
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise OSError(f"cannot load liblang: {error}. Build or install Lang, or set LANG_LIBRARY to it.") from None
    for name, (result, *parameters) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library
