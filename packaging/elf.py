"""Reads and edits ELF files, through binutils and patchelf."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


@dataclass(frozen=True)
class Binutils:
    nm: str
    strip: str
    patchelf: str

    def needed(self, file: Path) -> list[str]:
        return output_of(self.patchelf, "--print-needed", file).split()

    def search_path(self, file: Path) -> list[Path]:
        rpath = output_of(self.patchelf, "--print-rpath", file).strip()
        return [
            Path(entry.replace("$ORIGIN", str(file.parent))) for entry in rpath.split(":") if entry
        ]

    def exports(self, file: Path) -> set[str]:
        listing = output_of(self.nm, "--dynamic", "--defined-only", "--portability", file)
        symbols = (line.split() for line in listing.splitlines())
        # An absolute symbol is the name of a version.
        return {name.partition("@")[0] for name, kind, *_ in symbols if kind != "A"}

    def imports(self, file: Path) -> dict[str, str]:
        """Each symbol's version, which may be empty."""
        listing = output_of(self.nm, "--dynamic", "--undefined-only", "--just-symbols", file)
        return {name: version for name, _, version in (s.partition("@") for s in listing.split())}

    def copy_stripped(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        output_of(self.strip, "--strip-unneeded", "-o", target, source)
        target.chmod(0o755)

    def rename(self, file: Path, soname: str) -> None:
        output_of(self.patchelf, "--set-soname", soname, file)

    def rename_symbols(self, file: Path, names: Mapping[str, str]) -> None:
        with tempfile.NamedTemporaryFile("w") as table:
            table.writelines(f"{old} {new}\n" for old, new in names.items())
            table.flush()
            output_of(self.patchelf, "--rename-dynamic-symbols", table.name, file)

    def replace_import(self, file: Path, old: str, new: str) -> None:
        """The new symbol may come from any library."""
        output_of(self.patchelf, "--clear-symbol-version", old, file)
        self.rename_symbols(file, {old: new})

    def redirect(self, file: Path, needed: Mapping[str, str], folder: Path) -> None:
        """Makes `file` load libraries of other names, from a folder that moves along with it."""
        if needed:
            replacements = (word for pair in needed.items() for word in ("--replace-needed", *pair))
            output_of(self.patchelf, *replacements, file)
        rpath = f"$ORIGIN/{os.path.relpath(folder, file.parent)}"
        output_of(self.patchelf, "--force-rpath", "--set-rpath", rpath, file)
