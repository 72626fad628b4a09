"""A cell builds the variant that its name says, or does not build."""

import pytest

MATRICES = {
    "audit": {"real": "AUDITS.test(", "assumed": "matrix_binary_test(feature = AUDIT, "},
    "simd": {"real": "SIMDS.test(", "assumed": "matrix_binary_test(feature = SIMD, "},
}
each_kind = pytest.mark.parametrize("kind", ["real", "assumed"])


def showing(matrix, name, target, *more):
    arguments = [f"$(rootpath {target})", *more]
    return (
        f'{matrix}name = "{name}", binary = "//:show", data = ["{target}"], args = {arguments})\n'
    )


def test_own_select_on_the_flag_sees_the_cell(workspace, package):
    here = package(showing("AUDITS.test(", "t", "//:own_select", "%APP_AUDIT"))
    expected = {"lab.on": "lab,on", "lab.off": "lab,off", "release": "release,"}
    assert workspace.cells(f"{here}:t") == expected


def test_cell_that_cannot_set_the_flag_refuses_its_readers(workspace, package):
    here = package(showing(MATRICES["audit"]["assumed"], "t", "//:own_select"))
    assert (
        "--//:edition is read under the cell 'release' of matrix_test() or matrix_binary_test(), "
        "which cannot set it. Use matrix()"
    ) in workspace.fails("test", f"{here}:t.release")
    chosen = workspace.cells(f"{here}:t", "--//:edition=release")
    assert chosen == {"lab.on": None, "lab.off": None, "release": "release"}


@each_kind
def test_own_transition_keeps_its_pin(workspace, package, kind):
    pin = 'pinned_to_lab(name = "pinned", target = "//:variants")\n'
    here = package(pin + showing(MATRICES["audit"][kind], "t", ":pinned", "%SLUICE_CELL_VARIANT"))
    assert workspace.cells(f"{here}:t")["release"] == "lab narrow,release"


@each_kind
@pytest.mark.parametrize("inner_kind", ["real", "assumed"])
def test_matrix_inside_another(workspace, package, kind, inner_kind):
    claims = ["%APP_AUDIT", "%SLUICE_CELL_VARIANT", "%SLUICE_CELL_VARIANT_AUDIT"]
    inner = showing(MATRICES["simd"][inner_kind], "inner", "//:variants", *claims)
    here = package(inner + MATRICES["audit"][kind] + 'name = "t", binary = ":inner.wide")')
    assert workspace.cells(f"{here}:t") == {
        "lab.on": "lab wide,on,wide,lab",
        "lab.off": "lab wide,off,wide,lab",
        "release": "release wide,,wide,release",
    }


@each_kind
def test_cell_inside_another_of_the_same_feature(workspace, package, kind):
    matrix = MATRICES["audit"][kind]
    inner = showing(matrix, "inner", "//:variants")
    here = package(inner + matrix + 'name = "t", binary = ":inner.lab.on")')
    workspace.bazel("test", f"{here}:t.lab.on")
    reason = {"real": "this cell has audit 'lab'", "assumed": "//:audit_must_not_be_release"}[kind]
    assert reason in workspace.fails("build", f"{here}:t.release")
    assert (
        "this cell has SLUICE_CELL_SWITCH_AUDIT=off, but the cell that it wraps has 'on'"
        in workspace.fails("build", f"{here}:t.lab.off")
    )


@each_kind
def test_selects_in_the_tests_own_attributes_see_the_cell(workspace, package, kind):
    here = package(f"""
        text(name = "a", words = ["lab's data"])
        text(name = "b", words = ["release's data"])
        {MATRICES["audit"][kind]}
            name = "t",
            binary = "//:show",
            data = if_built(AUDIT, [":a"], [":b"]),
            args = if_built(AUDIT, ["$(location :a)"], ["$(location :b)"]) + ["%WORD"],
            env = if_built(AUDIT, {{"WORD": "built"}}, {{"WORD": "absent"}}),
        )
    """)
    cells = workspace.cells(f"{here}:t")
    assert (cells["lab.on"], cells["release"]) == ("lab's data,built", "release's data,absent")


def test_two_features_cross(workspace, package):
    here = package(
        showing("BOTH.test(", "t", "//:variants", "%APP_AUDIT", "%SLUICE_CELL_SWITCH_SIMD")
    )
    assert workspace.cells(f"{here}:t") == {
        f"{cell}-{simd}": f"{edition} {simd},{switch},on"
        for cell, edition, switch in [
            ("lab.on", "lab", "on"),
            ("lab.off", "lab", "off"),
            ("release", "release", ""),
        ]
        for simd in ["narrow", "wide"]
    }


def test_side_by_side_has_every_variant_whatever_the_flags(workspace, package):
    here = package("""
        BOTH.side_by_side(name = "all", target = "//:variants")
        BOTH.side_by_side(name = "some", target = "//:own_select", only = ["wide"])
    """)
    workspace.bazel("build", f"{here}:all", f"{here}:some", "--//:edition=lab")
    folder = workspace.root / "bazel-bin" / here[2:]
    files = {str(file.relative_to(folder)): file.read_text() for file in folder.glob("*/*/*")}
    assert files == {
        f"all/{edition}-{simd}/variants.txt": f"{edition} {simd}\n"
        for edition in ["lab", "release"]
        for simd in ["narrow", "wide"]
    } | {f"some/{edition}-wide/own_select.txt": f"{edition}\n" for edition in ["lab", "release"]}


def test_side_by_side_keeps_files_of_one_name_apart(workspace, package):
    here = package("""
        text(name = "variants")
        filegroup(name = "both", srcs = [":variants", "//:variants"])
        SIMDS.side_by_side(name = "all", target = ":both", only = ["wide"])
    """)
    files = workspace.bazel("cquery", "--output=files", f"{here}:all").split()
    assert {file.partition("/all/wide/")[2] for file in files} == {
        "variants.txt",
        f"{here[2:]}/variants.txt",
    }


def test_feature_can_reach_tools(workspace, package):
    here = package(
        """
        load(":defs.bzl", "F", "M")
        feature_targets(F)
        text(name = "tool", words = if_built(F, ["a"], ["b"]))
        genrule(name = "code", outs = ["out"], tools = [":tool"], cmd = "cp $(location :tool) $@")
        M.test(name = "t", binary = "//:show", data = [":code"], args = ["$(location :code) %f.on"])
        """,
        """
        F = feature(name = "f", flag = Label(":flag"), switch = "f.on", reaches_tools = True,
                    variants = {"a": variant(), "b": variant(default = "absent")})
        M, _rule = matrix([F])
        """,
    )
    assert workspace.cells(f"{here}:t") == {"a.on": "a,on", "a.off": "a,off", "b": "b,"}


def test_macros_have_each_variants_value(workspace, package):
    here = package(
        """
        gated_library(name = "level", feature = SIMD, srcs = ["level.cc"],
                      local_defines = if_macro(SIMD, "LEVEL=2", ["EXTRA=10"], ["EXTRA=0"]))
        SIMDS.cc_test(name = "t", srcs = ["main.cc"], deps = if_macro(SIMD, "LEVEL", [":level"]))
        """,
        files={
            "level.cc": "int Level() { return LEVEL + EXTRA; }\n",
            "main.cc": '#include <cstdio>\nint Level();\nint main() { printf("%d", Level()); }',
        },
    )
    assert workspace.cells(f"{here}:t") == {"narrow": "1", "wide": "12"}
    overridden = ["--per_file_copt=level.cc@-ULEVEL,-DLEVEL=2"]
    if workspace.version < 9:  # The stand-in for its C++ rules has no --per_file_copt.
        assert "LEVEL is not 1, as it is in variant 'narrow'" in workspace.fails(
            "build", f"{here}:level", *overridden
        )


def test_switch_library_reads_the_cell(workspace, package):
    main = """
        #include <cstdio>
        #include "audit_switch.h"
        int main() {
          const sluice::SwitchReading audit = sluice::ReadSwitch(app::kAudit);
          std::printf("%d %s", audit.enabled, audit.reason.c_str());
        }
    """
    build = 'AUDITS.cc_test(name = "t", srcs = ["main.cc"], deps = ["//:audit_switch"])'
    here = package(build, files={"main.cc": main})
    assert workspace.cells(f"{here}:t", "--test_env=APP_AUDIT=off") == {
        "lab.on": "1 turned on by APP_AUDIT",
        "lab.off": "0 turned off by APP_AUDIT",
        "release": "0 not built in the release variant",
    }
