"""Runs clang-tidy on every C++ file of the current workspace, which must be built.

usage: tools/tidy.py [BAZEL_FLAG...]

It also compiles each header alone. No file sees a header that it does not include, so this finds
the missing #include that the build's precompiled header hides.

A pass is remembered in the user's cache, by the contents of everything that it read.
"""

import functools
import hashlib
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from compile_actions import TOOLS, CompileAction, bazel, compile_actions

CONFIG = TOOLS.parent / ".clang-tidy"
TRIPLE = "x86_64-conda-linux-gnu"

# Parsing these is most of the work, so files that include the same ones share a precompiled header.
HEAVY = (
    "absl/status/statusor.h",
    "absl/status/status_macros.h",
    "gtest/gtest.h",
    "gmock/gmock.h",
    "nlohmann/json.hpp",
)
FILES_WORTH_PRECOMPILING_FOR = 3


def environment(name: str) -> Path:
    return Path(subprocess.check_output([TOOLS / "install-env", name], text=True).strip())


def is_ours(path: str) -> bool:
    return not path.startswith(("/", "bazel-out/", "external/"))


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@dataclass(frozen=True)
class Prelude:
    """What files must have in common to share a precompiled header."""

    headers: tuple[str, ...]
    flags: tuple[str, ...]


@dataclass(frozen=True)
class File:
    path: str
    flags: list[str]
    reads: list[str]  # Itself, and all that it includes.

    @functools.cached_property
    def prelude(self) -> Prelude:
        found = {path.partition("/include/")[2]: path for path in self.reads}
        headers = tuple(name for name in HEAVY if name in found)
        folders = {found[name].removesuffix(name) for name in headers}
        flags = [f"-isystem{folder}" for folder in sorted(folders)]
        arguments = iter(self.flags)
        for argument in arguments:
            if argument in ("-iquote", "-isystem"):
                next(arguments)
            elif argument == "-DNDEBUG" or not argument.startswith(("-D", "-I")):
                flags.append(argument)
        return Prelude(headers, tuple(flags))


class Tidy:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.clang = environment("clang")
        self.compiler = next(self.clang.glob("bin/clang-[0-9]*"))
        self.gcc = next((environment("gcc") / "lib/gcc" / TRIPLE).iterdir())
        self.root = Path(bazel("info", "execution_root").strip())
        self.passes = self.clang.parent.parent / "tidy"
        self.passes.mkdir(exist_ok=True)
        self.precompiled: dict[Prelude, Path] = {}

    def was_built(self, action: CompileAction) -> bool:
        """Analysis tests add configurations that never are, and so lack generated headers.

        The object itself may have stayed in the disk cache, but Bazel makes its folder.
        """
        output = Path(action.arguments[action.arguments.index("-o") + 1])
        return (self.root / output.parent).exists()

    def flags(self, action: CompileAction) -> list[str]:
        flags = [f"--target={TRIPLE}", f"--gcc-install-dir={self.gcc}"]
        arguments = iter(action.arguments[1:])
        for argument in arguments:
            if argument in ("-c", "-o", "-MF", "-include"):
                next(arguments)
            elif not argument.startswith(("-MD", "-frandom-seed", "-fno-canonical")):
                flags.append(argument)
        return flags

    def scan(self, path: str, flags: list[str]) -> File:
        command = [str(self.compiler), *flags, "-w", "-M", "-xc++", path]
        rule = subprocess.check_output(command, cwd=self.root, text=True)
        reads = rule.replace("\\\n", " ").split()[1:]
        return File(path, flags, [read.removeprefix("./") for read in reads])

    def record_of_pass(self, file: File) -> Path:
        digest = hashlib.sha256(f"{self.clang} {file.path} {file.flags}".encode())
        digest.update(digest_of(CONFIG))
        for path in file.reads:
            digest.update(digest_of(self.root / path))
        return self.passes / digest.hexdigest()

    def precompile(self, prelude: Prelude) -> None:
        header = Path(tempfile.mkdtemp(dir=self.scratch)) / "prelude.h"
        header.write_text("".join(f"#include <{name}>\n" for name in prelude.headers))
        output = header.with_suffix(".pch")
        command = [str(self.compiler), *prelude.flags, "-fpch-instantiate-templates"]
        subprocess.run([*command, "-xc++-header", header, "-o", output], cwd=self.root, check=True)
        self.precompiled[prelude] = output

    def check(self, file: File) -> bool:
        flags = file.flags
        if precompiled := self.precompiled.get(file.prelude):
            flags = [*flags, "-include-pch", str(precompiled)]
        if file.path.endswith(".h"):  # clang-tidy sees it through the files that include it.
            command = [str(self.compiler), *flags, "-w", "-fsyntax-only", "-xc++", file.path]
        else:
            tidy = [str(self.clang / "bin/clang-tidy"), "--quiet", f"--config-file={CONFIG}"]
            command = [*tidy, "--experimental-custom-checks", file.path, "--", *flags]
        result = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        self.record_of_pass(file).touch()
        return True

    def check_all(self, actions: list[CompileAction]) -> bool:
        sources: dict[str, list[str]] = {}
        for action in sorted(actions, key=lambda action: action.arguments):
            if self.was_built(action) and is_ours(action.source):
                sources.setdefault(action.source, self.flags(action))

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            files = list(pool.map(self.scan, sources, sources.values()))
            headers: dict[str, list[str]] = {}
            for file in sorted(files, key=lambda file: (file.path.endswith("_test.cc"), file.path)):
                for path in filter(is_ours, file.reads):
                    # Highway's -inl.h files compile only inside its loop over instruction sets.
                    if path.endswith(".h") and not path.endswith("-inl.h"):
                        headers.setdefault(path, file.flags)
            files += pool.map(self.scan, headers, headers.values())

            pending = [file for file in files if not self.record_of_pass(file).exists()]
            users = Counter(file.prelude for file in pending if file.prelude.headers)
            shared = [key for key, count in users.items() if count >= FILES_WORTH_PRECOMPILING_FOR]
            list(pool.map(self.precompile, shared))
            failures = list(pool.map(self.check, pending)).count(False)
        print(f"clang-tidy: {len(files) - failures} of {len(files)} files are clean")
        return bool(files) and not failures


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        tidy = Tidy(Path(scratch))
        actions = compile_actions("//...", "--experimental_output_paths=off", *sys.argv[1:])
        return 0 if tidy.check_all(actions) else 1


if __name__ == "__main__":
    sys.exit(main())
