"""The build backend: wheels, with this checkout's liblang inside if that has been built, and source archives.

It needs nothing but Python, so installing works without a network. The same files give the same bytes.
"""

import base64
import gzip
import hashlib
import io
import re
import sysconfig
import tarfile
import zipfile
from pathlib import Path

from lang_vm._library import LIBRARY_NAME, find_unpackaged_library

HERE = Path(__file__).resolve().parent
# The earliest that a zip file can hold, which a wheel made from the source archive would need.
YEAR_1980 = 315532800


def project(key: str) -> str:
    text = (HERE / "pyproject.toml").read_text(encoding="utf-8")
    return str(re.findall(f'^{key} = "(.*)"', text, re.MULTILINE)[0])


def stem() -> str:
    return f"lang_vm-{project('version')}"


def metadata() -> bytes:
    return (
        f"Metadata-Version: 2.2\nName: {project('name')}\nVersion: {project('version')}\n"
        f"Summary: {project('description')}\nRequires-Python: {project('requires-python')}\n"
    ).encode()


def package_files() -> dict[str, bytes]:
    paths = [*sorted(HERE.glob("lang_vm/*.py")), HERE / "lang_vm/py.typed"]
    return {f"lang_vm/{path.name}": path.read_bytes() for path in paths}


def save(folder: str, name: str, content: bytes) -> str:
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, name).write_bytes(content)
    return name


def write_wheel(folder: str, files: dict[str, bytes], pure: bool) -> str:
    tag = "py3-none-" + ("any" if pure else re.sub(r"\W", "_", sysconfig.get_platform()).lower())
    info = f"{stem()}.dist-info"
    files[f"{info}/METADATA"] = metadata()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: {project('name')}\nRoot-Is-Purelib: {str(pure).lower()}\nTag: {tag}\n"
    ).encode()
    record = f"{info}/RECORD,,\n"
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(content)}\n"
    files[f"{info}/RECORD"] = record.encode()

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name.endswith(LIBRARY_NAME) else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return save(folder, f"{stem()}-{tag}.whl", buffer.getvalue())


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    files = package_files()
    library = find_unpackaged_library()
    if library:
        files[f"lang_vm/{LIBRARY_NAME}"] = library.read_bytes()
    return write_wheel(wheel_directory, files, pure=not library)


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    # A finder for the package alone: with this folder on sys.path, `import backend` would find this file.
    finder = (
        "import sys, importlib.machinery as m; sys.meta_path.append(type('LangVmFinder', (), {'find_spec': "
        f"staticmethod(lambda name, *_, find=m.PathFinder.find_spec: find(name, [{str(HERE)!a}]) "
        "if name == 'lang_vm' else None)}))\n"
    )
    return write_wheel(wheel_directory, {"lang_vm.pth": finder.encode()}, pure=True)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    files = {name: (HERE / name).read_bytes() for name in ("pyproject.toml", "backend.py")}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for name, content in {"PKG-INFO": metadata(), **files, **package_files()}.items():
            entry = tarfile.TarInfo(f"{stem()}/{name}")
            entry.size, entry.mtime = len(content), YEAR_1980
            archive.addfile(entry, io.BytesIO(content))
    return save(sdist_directory, f"{stem()}.tar.gz", gzip.compress(buffer.getvalue(), mtime=0))
