"""Another project's workspace, which depends on this checkout."""

import re
import subprocess
import textwrap
from pathlib import Path

SLUICE = Path(__file__).resolve().parents[2]


class Workspace:
    def __init__(self, root, version):
        self.root = root
        self.version = version

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(text, bytes):
            file.write_bytes(text)
        else:
            file.write_text(textwrap.dedent(text).lstrip("\n"))
        if file.suffix == ".sh":
            file.chmod(0o755)

    def run(self, *arguments):
        bazel = [SLUICE / "tools/offline-bazel", str(self.version)]
        command = [*bazel, f"--output_base={self.root}.out", *arguments]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=3000)

    def bazel(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def fails(self, *arguments):
        """Returns what Bazel says of a build that has to fail, on one line."""
        result = self.run(*arguments)
        assert result.returncode == 1, result.stdout + result.stderr
        return " ".join((result.stdout + result.stderr).split())

    def cells(self, suite, *flags):
        """Runs a matrix test. Returns what each cell printed, or None if it was skipped."""
        summary = self.bazel("test", suite, *flags)
        package, name = suite.removeprefix("//").split(":")
        printed = {}
        for cell, result in re.findall(rf"^{suite}\.(\S+) .*(PASSED|SKIPPED)", summary, re.M):
            log = self.root / "bazel-testlogs" / package / f"{name}.{cell}/test.log"
            skipped = result == "SKIPPED"
            printed[cell] = None if skipped else log.read_text().rpartition("---\n")[2].strip()
        return printed

    def close(self):
        self.run("clean", "--expunge")
