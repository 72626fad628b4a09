import json
import os
import subprocess
from pathlib import Path

import pytest

SUPPRESSIONS = Path("tests/support/leaks.supp").absolute()
os.environ["LSAN_OPTIONS"] = f"suppressions='{SUPPRESSIONS}':print_suppressions=0"


class Sluice:
    """The command, as built for this cell."""

    path = Path("cli/sluice").resolve()
    variant = os.environ["SLUICE_CELL_VARIANT"]
    on = os.environ["SLUICE_CELL_SWITCH"] == "on"
    built = variant != "no_onednn"
    backend = "onednn" if on else "stock"
    digits = Path("examples/digits/digits.onnx").absolute()
    seven = Path("examples/digits/seven.npy").absolute()

    def __call__(self, *arguments, status=0, cwd=None, **environment):
        result = subprocess.run(
            [self.path, *map(str, arguments)],
            capture_output=True,
            text=True,
            errors="replace",
            env=os.environ | environment,
            cwd=cwd,
            timeout=120,
        )
        assert result.returncode == status, result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, **options):
        return self(*arguments, status=2, **options).stderr


@pytest.fixture(scope="session")
def sluice():
    command = Sluice()
    info = command.json("info")
    assert (info["variant"], info["onednn"]["enabled"]) == (command.variant, command.on)
    return command
