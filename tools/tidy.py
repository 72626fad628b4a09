"""Runs clang-tidy on every C++ file of the current workspace, which must be built.

usage: tools/tidy.py [BAZEL_FLAG...]

A pass is remembered in the user's cache, by the contents of everything that it read.
"""

import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compile_actions import TOOLS, CompileAction, bazel, compile_actions

CONFIG = TOOLS.parent / ".clang-tidy"
TRIPLE = "x86_64-conda-linux-gnu"


def environment(name: str) -> Path:
    return Path(subprocess.check_output([TOOLS / "install-env", name], text=True).strip())


class Tidy:
    def __init__(self) -> None:
        self.clang = environment("clang")
        self.gcc = next((environment("gcc") / "lib/gcc" / TRIPLE).iterdir())
        self.root = Path(bazel("info", "execution_root").strip())
        self.passes = self.clang.parent.parent / "tidy"
        self.passes.mkdir(exist_ok=True)

    def was_built(self, action: CompileAction) -> bool:
        """Analysis tests add configurations that never are, and so lack generated headers."""
        output = Path(action.arguments[action.arguments.index("-o") + 1])
        return self.root.joinpath(*output.parts[:2]).exists()

    def flags(self, action: CompileAction) -> list[str]:
        flags = [f"--target={TRIPLE}", f"--gcc-install-dir={self.gcc}"]
        arguments = iter(action.arguments[1:])
        for argument in arguments:
            if argument in ("-c", "-o", "-MF"):
                next(arguments)
            elif not argument.startswith(("-MD", "-frandom-seed", "-fno-canonical")):
                flags.append(argument)
        return flags

    def fingerprint(self, source: str, flags: list[str]) -> str:
        compiler = next(self.clang.glob("bin/clang-[0-9]*"))
        command = [str(compiler), *flags, "-w", "-M", source]
        rule = subprocess.check_output(command, cwd=self.root, text=True)
        digest = hashlib.sha256(f"{self.clang} {source} {flags}".encode() + CONFIG.read_bytes())
        for path in rule.replace("\\\n", " ").split()[1:]:
            digest.update((self.root / path).read_bytes())
        return digest.hexdigest()

    def check(self, action: CompileAction) -> bool:
        flags = self.flags(action)
        passed = self.passes / self.fingerprint(action.source, flags)
        if passed.exists():
            return True
        tidy = [str(self.clang / "bin/clang-tidy"), "--quiet", f"--config-file={CONFIG}"]
        command = [*tidy, action.source, "--", *flags]
        result = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        passed.touch()
        return True


def main() -> int:
    tidy = Tidy()
    found = compile_actions("//...", "--experimental_output_paths=off", *sys.argv[1:])
    actions: dict[str, CompileAction] = {}
    for action in sorted(found, key=lambda action: action.arguments):
        if tidy.was_built(action) and not action.source.startswith(("bazel-out/", "external/")):
            actions.setdefault(action.source, action)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(tidy.check, actions.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
