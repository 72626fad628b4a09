"""The rules fit what a project already has: its compiler, tests, coverage and tools."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from workspace import SLUICE, Workspace

# Bazel's own is a download. This one passes on what gcov wrote.
MERGER = """
    #!/bin/sh
    find "$COVERAGE_DIR" -name '*.gcov.json.gz' -exec gzip -dc {} + >"$COVERAGE_OUTPUT_FILE"
"""
NO_TOOLCHAIN = """
    local_repository(name = "sluice", path = "{}")
    load("@sluice//:workspace.bzl", "sluice_offline_stand_ins", "sluice_repositories")
    sluice_repositories()
    sluice_offline_stand_ins()
"""
PRINTS_ARGUMENTS = """
    import os, sys
    print(open(sys.argv[1]).read().strip(), os.environ["WORD"], os.environ["APP_AUDIT"])
"""


@pytest.mark.parametrize("matrix", ["AUDITS.test(", "matrix_binary_test(feature = AUDIT, "])
def test_wrapped_test_keeps_its_args_env_and_data(workspace, package, matrix, monkeypatch):
    monkeypatch.setenv("INHERITED", "from outside")
    monkeypatch.setenv("APP_AUDIT", "from outside")
    here = package(f"""
        sh_test(
            name = "own",
            srcs = ["//:show.sh"],
            args = [
                "$(location //:variants) 'two words' it\\\\'s $$HOME $(COMPILATION_MODE)",
                "--tool=$(rootpath //:show) %FILE %INHERITED %APP_AUDIT",
            ],
            data = ["//:show", "//:variants"],
            env = {{"FILE": "$(rootpath //:variants)", "APP_AUDIT": "its own"}},
            env_inherit = ["INHERITED", "APP_AUDIT"],
        )
        {matrix}name = "t", binary = ":own")
    """)
    cells = workspace.cells(f"{here}:t", "--test_arg=last")
    same = "two words,it's,$HOME,fastbuild,--tool=./show,./variants.txt,from outside"
    assert cells["lab.off"] == f"lab narrow,{same},off,last"
    assert cells["release"] == f"release narrow,{same},,last"


def test_wrapped_binary_leaves_what_is_for_bazel_run(workspace, package):
    here = package("""
        sh_binary(name = "own", srcs = ["//:show.sh"], args = ["serve"], env = {"X": "live"})
        matrix_binary_test(name = "t", feature = SIMD, binary = ":own")
    """)
    assert workspace.cells(f"{here}:t", "--test_arg=%X") == {"narrow": "", "wide": ""}


def test_wrapped_python_test(workspace, package):
    if workspace.version > 7:
        pytest.skip("its Python rules are a download")
    here = package(
        """
        py_test(name = "own", srcs = ["own.py"], args = ["$(location //:variants)"],
                data = ["//:variants"], env = {"WORD": "kept"})
        AUDITS.test(name = "t", binary = ":own")
        """,
        files={"own.py": PRINTS_ARGUMENTS},
    )
    python = "--extra_toolchains=@bazel_tools//tools/python:autodetecting_toolchain"
    cells = workspace.cells(
        f"{here}:t", python, f"--test_env=PATH={Path(sys.executable).parent}:/usr/bin:/bin"
    )
    assert (cells["lab.on"], cells["release"]) == ("lab narrow kept on", "release narrow kept")


def test_coverage_comes_from_each_cell(workspace, package):
    if workspace.version == 9:
        pytest.skip("the stand-in for its C++ rules does not instrument")
    here = package(
        """
        gated_library(name = "lib", feature = SIMD, srcs = ["lib.cc"])
        SIMDS.cc_test(name = "t", srcs = ["main.cc"], deps = [":lib"])
        sh_binary(name = "merger", srcs = ["merger.sh"], visibility = ["//visibility:public"])
        """,
        files={
            "lib.cc": "#if LEVEL == 1\nvoid Run() {}\n#else\nvoid Run() {}\n#endif\n",
            "main.cc": "void Run();\nint main() { Run(); }\n",
            "merger.sh": MERGER,
        },
    )
    tools = [f"--coverage_{kind}_generator={here}:merger" for kind in ["output", "report"]]
    workspace.bazel("coverage", f"{here}:t", *tools, "--combined_report=none")
    for cell, line in {"narrow": 2, "wide": 4}.items():
        reports = (workspace.root / f"bazel-testlogs/{here[2:]}/t.{cell}/coverage.dat").read_text()
        files = [file for report in json_values(reports) for file in report["files"]]
        (lines,) = [file["lines"] for file in files if file["file"].endswith("lib.cc")]
        assert [(each["line_number"], each["count"]) for each in lines] == [(line, 1)]


def json_values(text):
    return json.loads("[" + re.sub(r"}\s*{", "},{", text) + "]")


def test_code_generator_is_built_once(workspace, package):
    if workspace.version == 7:
        pytest.skip("it passes every flag on to tools")
    here = package(
        """
        cc_binary(name = "generator", srcs = ["main.cc"])
        genrule(name = "code", outs = ["code.txt"], tools = [":generator"], cmd = "touch $@")
        BOTH.test(name = "t", binary = "//:show", data = [":code"])
        """,
        files={"main.cc": "int main() {}\n"},
    )
    flags = ["--experimental_exclude_starlark_flags_from_exec_config"] * (workspace.version == 8)
    built = workspace.bazel("cquery", f"filter(':(generator|code)$', deps({here}:t))", *flags)
    assert (built.count(":code "), built.count(":generator ")) == (4, 1)


def test_tensorflows_defines(workspace, package):
    here = package("""
        load("@sluice//config:onednn.bzl", "ONEDNN", "ONEDNN_MATRIX", "if_mkldnn_openmp")
        text(name = "name", words = select({
            "@sluice//config:onednn_is_" + name: [name] for name in ONEDNN.variants
        }) + if_mkldnn_openmp(["openmp"]))
        ONEDNN_MATRIX.test(name = "t", binary = "//:show", only = ["on"])
        ONEDNN_MATRIX.side_by_side(name = "each", target = ":name")
    """)
    defines = [
        f"--define={name}=true" for name in ["build_with_mkl", "enable_mkl", "build_with_openmp"]
    ]
    for flags, expected in [
        (defines, "mkl openmp"),
        ([*defines, "--@sluice//config:variant=mkl"], "mkl openmp"),
        ([*defines[:2], "--define=build_with_openmp=false"], "mkl_threadpool"),
        (defines[:1], "stock"),
    ]:
        workspace.bazel("build", f"{here}:name", *flags)
        assert (workspace.root / f"bazel-bin/{here[2:]}/name.txt").read_text() == expected + "\n"
    assert "contradicts --define" in workspace.fails("build", f"{here}:each", *defines)
    cells = workspace.cells(f"{here}:t", *defines)
    assert [cell for cell in cells if cells[cell] is not None] == ["mkl.on"]

    for wrong in ["enable_mkl=true", "build_with_mkl=false", "build_with_mkl=1"]:
        message = workspace.fails("build", f"{here}:name", f"--define={wrong}")
        assert f"--define={wrong} chooses no variant of onednn" in message
        assert "//config:variant=VARIANT with one of" in message
    message = workspace.fails("build", f"{here}:name", *defines, "--@sluice//config:variant=stock")
    assert "//config:variant=stock contradicts --define=build_with_mkl=true" in message


@pytest.mark.parametrize("version", [7, 8, 9, "WORKSPACE"])
def test_example_needs_no_conda(tmp_path, version):
    project = Workspace(tmp_path / "example", 7 if version == "WORKSPACE" else version)
    shutil.copytree(
        SLUICE / "examples/gating", project.root, ignore=shutil.ignore_patterns("bazel-*")
    )
    module = (project.root / "MODULE.bazel").read_text()
    project.write("MODULE.bazel", module.replace("../..", str(SLUICE)))
    flags = [f"--repo_env=SLUICE_CACHE={tmp_path}/cache"]
    if version == "WORKSPACE":
        project.write("WORKSPACE", NO_TOOLCHAIN.format(SLUICE))
        flags += ["--noenable_bzlmod", "--enable_workspace"]
    try:
        assert "8 tests pass" in project.bazel("test", "//...", *flags)
        add = [project.root / "bazel-bin/release/lab-double/add"]
        assert subprocess.check_output(add, input="1 2", text=True) == "3\n"
    finally:
        project.close()
    assert not (tmp_path / "cache").exists()
