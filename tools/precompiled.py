"""Checks that the precompiled headers fit the build's flags. If not, GCC is only slower."""

import subprocess
import sys

from compile_actions import compile_actions

EXPECTED = {"config/feature.cc": "library", "config/feature_test.cc": "test"}


def main() -> int:
    actions = compile_actions("//config:feature_test", *sys.argv[1:])
    arguments = {action.source: action.arguments for action in actions}
    for source, kind in EXPECTED.items():
        command = arguments[source][: arguments[source].index("-c")]
        command += ["-MF", "-", "-H", "-fsyntax-only", "-xc++", "-"]
        log = subprocess.run(command, input="", capture_output=True, text=True).stderr
        if not any(line.startswith("! ") and line.endswith(kind) for line in log.splitlines()):
            print(f"{source} misses its precompiled header: see precompiled.bzl\n{log}")
            return 1
    print("ok: the precompiled headers are used")
    return 0


if __name__ == "__main__":
    sys.exit(main())
