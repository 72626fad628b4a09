"""Writes a bundle as a jar, with its libraries as java/sluice/NativeLibrary.java expects them."""

import hashlib
import zipfile
from pathlib import Path

from elf import Binutils

C_LIBRARY = "libsluice.so.1"
BRIDGE = "libsluice_jni.so"
MANIFEST = "META-INF/MANIFEST.MF"


def name_by_content(folder: Path, binutils: Binutils) -> None:
    """Each class loader gets its own copy of the bridge, but the system loads a name only once.

    So copies of one jar share a runtime and its thread budget, and different jars never do.
    """
    library = folder / C_LIBRARY
    name = f"libsluice-{hashlib.sha256(library.read_bytes()).hexdigest()[:8]}.so"
    library.with_suffix("").unlink()  # The link for -lsluice.
    binutils.rename(library.rename(folder / name), name)
    binutils.redirect(folder / BRIDGE, {C_LIBRARY: name}, folder)


def write_jar(root: Path, libraries: Path, output: Path, binutils: Binutils) -> None:
    """The same tree gives the same bytes, whoever builds it and whenever."""
    name_by_content(libraries, binutils)
    for onednn in libraries.glob("libdnnl*"):  # java/jni/exit_guard.h says why.
        binutils.replace_import(onednn, "__cxa_atexit", "SluiceNeverDestroy")
    # A class loader cannot list a folder.
    names = sorted(path.name for path in libraries.iterdir())
    (libraries / "index.txt").write_text("".join(f"{name}\n" for name in names))

    entries = sorted(f"{p.relative_to(root)}{'/' if p.is_dir() else ''}" for p in root.rglob("*"))
    entries.sort(key=lambda name: not MANIFEST.startswith(name))  # Readers look for it first.
    with zipfile.ZipFile(output, "w") as jar:
        for name in entries:
            entry = zipfile.ZipInfo(name, date_time=(2000, 1, 1, 0, 0, 0))
            entry.external_attr = (0o40755 if entry.is_dir() else 0o100644) << 16
            if entry.is_dir():
                jar.writestr(entry, b"")
            else:
                jar.writestr(entry, (root / name).read_bytes(), zipfile.ZIP_DEFLATED)
