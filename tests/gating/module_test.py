"""The runtime, as a module of another project."""

import re
import subprocess
from pathlib import Path

from workspace import SLUICE, Workspace


def test_module_has_the_packages_version():
    version = re.search(r'VERSION = (".*")', (SLUICE / "packaging/version.bzl").read_text())[1]
    assert f'name = "sluice",\n    version = {version},' in (SLUICE / "MODULE.bazel").read_text()


def test_runtime_builds_as_a_module(tmp_path):
    project = Workspace(tmp_path / "project", 7)
    project.write(
        "MODULE.bazel",
        f"""
        bazel_dep(name = "sluice", repo_name = "runtime")
        local_path_override(module_name = "sluice", path = "{SLUICE}")
        register_toolchains("@runtime//third_party/toolchain:all")
        """,
    )
    prefix = subprocess.check_output([SLUICE / "tools/install-env", "bazel"], text=True)
    cache = Path(prefix.strip()).parents[1]
    # This checks the build and not the speed, so it optimises little and has no op sets.
    flags = ["-c", "opt", "--copt=-Og", "--force_pic", "--repo_env=SLUICE_PRECOMPILE=quick"]
    flags += [f"--disk_cache={cache}/actions", "--@runtime//config:variant=mkl"]
    flags += ["--@runtime//core/op_sets:vendor_ops=no_vendor"]
    flags += ["--@runtime//core/op_sets:classical_ops=no_classical"]
    digits = SLUICE / "examples/digits"
    command = ["run", digits / "digits.onnx", "-i", digits / "seven.npy", "--placement", "onednn"]
    try:
        assert "at index 7" in project.bazel("run", *flags, "@runtime//cli:sluice", "--", *command)
        info = project.bazel("run", *flags, "@runtime//cli:sluice", "--", "info")
        assert re.search(r"^variant +mkl$", info, re.M)
        ops = project.bazel("run", *flags, "@runtime//cli:sluice", "--", "ops")
        assert "Conv" in ops
        assert not re.search(r"com\.microsoft|ai\.onnx\.ml", ops)
    finally:
        project.close()
