"""The action behind bundle.bzl, whose attributes describe the layout.

usage: bundle.py LAYOUT_JSON OUTPUT NM STRIP
"""

import gzip
import json
import shutil
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from elf import Binutils
from jar import write_jar
from licenses import copy_licenses
from private_libraries import PrivateLibraries


@dataclass(frozen=True)
class Layout:
    binaries: dict[str, str]  # A path in the tree: its source.
    files: dict[str, str]
    substitutions: dict[str, str]
    libraries: str
    licenses: str
    compiled_in: list[str]


def copy_file(source: Path, target: Path, substitutions: dict[str, str]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        for path in filter(Path.is_file, source.rglob("*")):
            copy_file(path, target.parent / path.relative_to(source), substitutions)
        return
    if source.suffix != ".in":
        shutil.copyfile(source, target)
        return
    text = source.read_text()
    for placeholder, value in substitutions.items():
        text = text.replace(placeholder, value)
    target.with_suffix("").write_text(text)


def assemble(layout: Layout, root: Path, binutils: Binutils) -> None:
    binaries = {root / target: Path(source) for target, source in layout.binaries.items()}
    libraries = PrivateLibraries(binaries.values(), root / layout.libraries, binutils)
    libraries.install()
    for target, binary in binaries.items():
        libraries.install_client(binary, target)
        if target.match("lib*.so.*"):
            target.with_suffix("").symlink_to(target.name)  # What -lNAME looks for.
    for path, source in layout.files.items():
        copy_file(Path(source), root / path, layout.substitutions)
    copy_licenses(libraries.sources, layout.compiled_in, root / layout.licenses)


def archive(root: Path, output: Path) -> None:
    """The same tree gives the same bytes, whoever builds it and whenever."""

    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.mode = 0o755 if entry.mode & 0o100 else 0o644
        entry.mtime = 946_684_800  # The start of 2000, since tar warns of a time of 0.
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = ""
        return entry

    with (
        gzip.GzipFile(output, "wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        tar.add(root, root.name, filter=anonymous)


def main(layout_json: str, output: str, nm: str, strip: str) -> None:
    layout = Layout(**json.loads(layout_json))
    binutils = Binutils(nm, strip, patchelf=f"{sys.prefix}/bin/patchelf")
    if not output.endswith((".jar", ".tar.gz")):
        assemble(layout, Path(output), binutils)
        return
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, Path(output).name.removesuffix(".tar.gz"))
        assemble(layout, root, binutils)
        if output.endswith(".jar"):
            write_jar(root, root / layout.libraries, Path(output), binutils)
        else:
            archive(root, Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
