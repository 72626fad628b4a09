"""Copies the shared libraries that some binaries need, so that they can meet no other copy.

The host may have loaded another libstdc++, protobuf, oneDNN or OpenMP runtime. A new file name
alone, as auditwheel gives, gets both copies loaded, but each symbol still binds to the first global
definition, and PyTorch loads its libraries globally. So the symbols are renamed too.
"""

import hashlib
import re
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from elf import Binutils

SYSTEM_VERSIONS = ("GLIBC_", "GCC_")

# glibc cancels threads with the system's libgcc, so that stays the unwinder. The private copy comes
# after it, and is only for arithmetic that a system of glibc 2.28's age lacks.
LIBGCC = "libgcc_s.so.1"
NEW_IN_LIBGCC = re.compile(r"GCC_\d\d")

# LLVM's and Intel's OpenMP runtimes abort if they find another's mark under this name, for fear of
# the mixed symbols that renaming rules out.
OPENMP_MARK, PRIVATE_OPENMP_MARK = b"__KMP_REGISTERED_LIB_", b"__SLC_REGISTERED_LIB_"


def find_needed(binaries: Iterable[Path], binutils: Binutils) -> dict[str, Path]:
    """Searches as the loader does. What no rpath leads to, such as glibc, is the system's."""
    found: dict[str, Path] = {}
    pending = deque((binary, list[Path]()) for binary in binaries)
    while pending:
        file, inherited = pending.popleft()
        folders = binutils.search_path(file) + inherited
        for name in binutils.needed(file):
            matches = [folder / name for folder in folders if (folder / name).exists()]
            if matches and name not in found:
                found[name] = matches[0].resolve()
                pending.append((matches[0], folders))
    return found


class PrivateLibraries:
    def __init__(self, clients: Iterable[Path], folder: Path, binutils: Binutils) -> None:
        clients = list(clients)
        self._folder = folder
        self._binutils = binutils
        self._by_needed_name = find_needed(clients, binutils)
        # One file may have two names: libgomp.so.1 is a link to LLVM's runtime.
        self.sources = sorted(set(self._by_needed_name.values()), key=lambda path: path.name)

        # By content, so that two releases or variants can share a process too.
        digest = hashlib.sha256()
        for source in self.sources:
            digest.update(source.read_bytes())
        self._tag = digest.hexdigest()[:8]

        # These keep their names even where a private library has them too.
        from_system = {
            name
            for file in clients + self.sources
            for name, version in binutils.imports(file).items()
            if version.startswith(SYSTEM_VERSIONS)
        }
        exported = set().union(*map(binutils.exports, self.sources))
        # Debuggers and profilers still demangle a name with this form of suffix.
        suffix = f".sluice.{int(self._tag, 16)}"
        self._symbols = {name: name + suffix for name in sorted(exported - from_system)}

    def install(self) -> None:
        for source in self.sources:
            target = self._folder / self._private_name(source)
            self.install_client(source, target)
            self._binutils.rename(target, target.name)
            if source.name == "libomp.so":
                target.write_bytes(target.read_bytes().replace(OPENMP_MARK, PRIVATE_OPENMP_MARK))

    def install_client(self, source: Path, target: Path) -> None:
        """Makes a copy of `source` that uses the private libraries."""
        needed = {
            name: self._private_name(self._by_needed_name[name])
            for name in self._binutils.needed(source)
            if name in self._by_needed_name
        }
        if not any(map(NEW_IN_LIBGCC.match, self._binutils.imports(source).values())):
            needed.pop(LIBGCC, None)
        self._binutils.copy_stripped(source, target)
        self._binutils.redirect(target, needed, self._folder)
        self._binutils.rename_symbols(target, self._symbols)

    def _private_name(self, source: Path) -> str:
        return f"{source.name.partition('.so')[0]}-sluice-{self._tag}.so"
