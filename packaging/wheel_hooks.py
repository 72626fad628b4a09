"""Hatchling's hooks for the wheel: Bazel builds //python:package, and that is all it contains."""

import os
import platform
import re
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DEFAULT_VARIANT = "mkl_threadpool"
VARIANT = os.environ.get("SLUICE_VARIANT") or DEFAULT_VARIANT
ROOT = Path(__file__).resolve().parent.parent


def package_version() -> str:
    """Such as 0.1.0, or 0.1.0+mkl for a variant other than the default."""
    (release,) = re.findall(r'VERSION = "(.+)"', (ROOT / "packaging/version.bzl").read_text())
    return f"{release}" if VARIANT == DEFAULT_VARIANT else f"{release}+{VARIANT}"


def check_host() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit(f"sluice: the package builds on x86-64 Linux only, not on {platform.platform()}")
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        sys.exit("sluice: the package needs CPython, with the GIL")


class BazelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        check_host()
        python, abi = ("cp312", "abi3") if sys.version_info >= (3, 12) else ("cp311", "cp311")
        # Someone's own oneDNN may need any version of glibc.
        system = "linux" if os.environ.get("SLUICE_ONEDNN_ROOT") else "manylinux_2_28"
        build_data["tag"] = f"{python}-{abi}-{system}_x86_64"
        build_data["pure_python"] = False
        build_data["force_include"][str(self._build(abi))] = "sluice"

    def _build(self, abi: str) -> Path:
        # pip builds in a clone that it then deletes, so leave no server or output base behind.
        # What was compiled stays in the disk cache.
        self._scratch = tempfile.TemporaryDirectory(prefix="sluice-wheel-")
        scratch = Path(self._scratch.name)
        command = [
            *(f"{ROOT}/tools/bazel", "--batch", f"--output_base={scratch}/output"),
            *("build", f"--symlink_prefix={scratch}/"),
            *(f"--//config:variant={VARIANT}", f"--//python:abi={abi}", "//python:package"),
        ]
        # pip's isolated PYTHONPATH would break conda, if that is the installer.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        if subprocess.run(command, cwd=ROOT, env=environment).returncode != 0:
            sys.exit("sluice: Bazel could not build the package; its error is above")
        return scratch / "bin/python/site/sluice"
