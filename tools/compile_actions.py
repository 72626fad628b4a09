"""Asks Bazel how it compiles C++, in the current workspace."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).resolve().parent


@dataclass(frozen=True)
class CompileAction:
    source: str
    arguments: list[str]
    key: str  # Changes whenever Bazel would run the action again for unchanged files.


def bazel(*arguments: str) -> str:
    command = [str(TOOLS / "bazel"), arguments[0], "--noshow_progress", *arguments[1:]]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def compile_actions(targets: str, *flags: str) -> list[CompileAction]:
    query = f"mnemonic(CppCompile, deps({targets}))"
    graph = json.loads(
        bazel("aquery", "--output=jsonproto", "--noinclude_artifacts", *flags, query)
    )
    return [
        CompileAction(
            action["arguments"][action["arguments"].index("-c") + 1],
            action["arguments"],
            action["actionKey"],
        )
        for action in graph["actions"]
    ]
