"""Tests of the gating rules, by real builds in another workspace. tools/check-build runs them."""

import shutil
import textwrap

import pytest
from workspace import SLUICE, Workspace

LOADS = """\
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("@sluice//config:feature.bzl", "feature_macros", "feature_targets", "gated_library")
load("@sluice//config:feature.bzl", "if_built", "if_macro", "if_variant", "only_in")
load("@sluice//config:matrix.bzl", "matrix_binary_test")
load("//:features.bzl", "AUDIT", "AUDITS", "BOTH", "SIMD", "SIMDS")
load("//:rules.bzl", "pinned_to_lab", "sh_binary", "sh_test", "text")
"""
TABLE_LOADS = """\
load("@sluice//config:feature.bzl", "feature", "one_of", "variant")
load("@sluice//config:macro_check.bzl", "macro_check")
load("@sluice//config:matrix.bzl", "matrix")
load("//:features.bzl", "AUDIT", "SIMD")
"""
SHELL_RULES = """\
load("@rules_shell//shell:sh_binary.bzl", _sh_binary = "sh_binary")
load("@rules_shell//shell:sh_test.bzl", _sh_test = "sh_test")
sh_binary, sh_test = _sh_binary, _sh_test
"""
NATIVE_SHELL_RULES = """\
def sh_binary(**kwargs):
    native.sh_binary(**kwargs)

def sh_test(**kwargs):
    native.sh_test(**kwargs)
"""


@pytest.fixture(scope="session", params=[7, 8, 9], ids="bazel{}".format)
def workspace(request, tmp_path_factory):
    """One server serves all the tests of a version, each of which has a package of its own."""
    workspace = Workspace(tmp_path_factory.mktemp("gating") / "project", request.param)
    shutil.copytree(SLUICE / "tests/gating/project", workspace.root)
    modules = ["platforms", "rules_cc", "sluice"] + (["rules_shell"] if request.param > 7 else [])
    workspace.write(
        "MODULE.bazel",
        "".join(f'bazel_dep(name = "{name}")\n' for name in modules)
        + f'local_path_override(module_name = "sluice", path = "{SLUICE}")\n',
    )
    workspace.write("shell.bzl", SHELL_RULES if request.param > 7 else NATIVE_SHELL_RULES)
    yield workspace
    workspace.close()


@pytest.fixture
def package(workspace, request):
    """Writes a new package: a BUILD file, tables in defs.bzl, and any other files."""

    def write(build, tables="", files=None):
        name = f"{request.node.originalname}_{len(list(workspace.root.iterdir()))}"
        workspace.write(f"{name}/BUILD", LOADS + textwrap.dedent(build))
        workspace.write(f"{name}/defs.bzl", TABLE_LOADS + textwrap.dedent(tables))
        for path, text in (files or {}).items():
            workspace.write(f"{name}/{path}", text)
        return f"//{name}"

    return write
