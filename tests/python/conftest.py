import os
import subprocess
import sys
from pathlib import Path

import pytest
import sluice


@pytest.fixture(scope="session", autouse=True)
def in_the_claimed_cell():
    claim = os.environ["SLUICE_CELL_VARIANT"], os.environ["SLUICE_CELL_SWITCH"] == "on"
    assert (sluice.info().variant, sluice.info().onednn) == claim


@pytest.fixture
def python():
    """Runs a new interpreter that imports the same package."""

    def run(*arguments, status=0, **environment):
        result = subprocess.run(
            [sys.executable, "-B", *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(Path(sluice.__file__).parent.parent)} | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == status, result.stderr[-2000:]
        return result

    return run
