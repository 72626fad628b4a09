"""A matrix skips only what it was asked to, and a target that is out says why."""

import pytest

GATED = """
    gated_library(name = "gated", feature = AUDIT)
    cc_library(name = "careless", deps = [":gated"])
"""
PLATFORMS = """
    CPU = feature(name = "cpu", flag = Label(":cpu"), variants = {
        "neon": variant(requires = [Label("@platforms//cpu:aarch64")]),
        "portable": variant(),
    })
    CPUS, _rule = matrix([CPU])
"""


def ran(cells):
    return sorted(cell for cell, printed in cells.items() if printed is not None)


def test_dependency_on_a_gated_library_fails_its_cell(workspace, package):
    here = package(
        GATED
        + """
    AUDITS.test(name = "t", binary = "//:show", data = [":careless"])
    AUDITS.test(name = "asked", binary = "//:show", data = [":careless"], only = ["lab"])
    matrix_binary_test(name = "lenient", feature = AUDIT, binary = "//:show", data = [":careless"])
    """
    )
    message = workspace.fails("test", f"{here}:t")
    assert f"{here}:gated doesn't match this configuration" in message
    assert "it does not exist where audit is 'release', but a matrix needs it there" in message
    assert ran(workspace.cells(f"{here}:asked")) == ["lab.off", "lab.on"]
    assert ran(workspace.cells(f"{here}:lenient")) == ["lab.off", "lab.on"]


def test_feature_outside_the_matrix_skips_only_when_chosen(workspace, package):
    here = package(
        """
        load(":defs.bzl", "EXTRA")
        feature_targets(EXTRA)
        gated_library(name = "gated", feature = EXTRA)
        SIMDS.test(name = "t", binary = "//:show", data = [":gated"])
        AUDITS.test(name = "other", binary = "//:show")
        """,
        """
        EXTRA = feature(name = "extra", flag = Label(":extra"), variants = {
            "without": variant(default = "absent"),
            "with": variant(),
        })
        """,
    )
    assert "it does not exist where extra is 'without'" in workspace.fails("test", f"{here}:t")
    for variant, expected in {"with": ["narrow", "wide"], "without": []}.items():
        cells = workspace.cells(f"{here}:t", f"{here}:other", f"--{here}:extra={variant}")
        assert (len(cells), ran(cells)) == (2, expected)


def test_cell_that_only_left_out_fails_a_matrix_around_it(workspace, package):
    here = package("""
        SIMDS.test(name = "inner", binary = "//:show", only = ["wide"])
        AUDITS.test(name = "t", binary = ":inner.narrow")
    """)
    assert "its `only` leaves this cell out" in workspace.fails("test", f"{here}:t")


def test_any_target_can_be_only_in_some_variants(workspace, package):
    here = package("""
        text(name = "wide", target_compatible_with = only_in(SIMD, ["wide"]))
        SIMDS.test(name = "t", binary = "//:show", data = [":wide"])
    """)
    assert "it does not exist where simd is 'narrow'" in workspace.fails("test", f"{here}:t")
    assert "//:simd_must_not_be_narrow" in workspace.fails("build", f"{here}:wide")


def test_fallback_stands_in_where_the_feature_is_absent(workspace, package):
    here = package(
        """
        gated_library(name = "name", feature = AUDIT, srcs = ["built.cc"], fallback = ":absent")
        cc_library(name = "absent", srcs = ["absent.cc"])
        AUDITS.cc_test(name = "t", srcs = ["main.cc"], deps = [":name"])
        """,
        files={
            "built.cc": 'const char* Name() { return APP_STRICT ? "built" : ""; }\n',
            "absent.cc": 'const char* Name() { return "fallback"; }\n',
            "main.cc": "#include <cstdio>\nconst char* Name();\nint main() { std::puts(Name()); }",
        },
    )
    expected = {"lab.on": "built", "lab.off": "built", "release": "fallback"}
    assert workspace.cells(f"{here}:t") == expected


def test_target_that_is_out_names_the_feature_and_variant(workspace, package):
    here = package(GATED + '    AUDITS.test(name = "t", binary = "//:show", only = ["on"])')
    for target in ["careless", "t.lab.on"]:
        message = workspace.fails("build", f"{here}:{target}", "--//:edition=release")
        assert "//:audit_must_not_be_release" in message
    assert "cell_must_be_listed_in_only" in workspace.fails("build", f"{here}:t.lab.off")
    workspace.bazel("build", f"{here}:all", "--//:edition=release")


@pytest.mark.parametrize(
    ("only", "flags", "expected"),
    [
        (["off"], [], ["lab.off-narrow", "lab.off-wide", "release-narrow", "release-wide"]),
        (["lab.on"], ["--//:simd=wide"], ["lab.on-wide"]),
        (
            [{"audit": ["lab.on", "release"], "simd": "wide"}, {"audit": "lab.off"}],
            [],
            ["lab.off-narrow", "lab.off-wide", "lab.on-wide", "release-wide"],
        ),
    ],
)
def test_only_and_flags_choose_cells(workspace, package, only, flags, expected):
    here = package(f'BOTH.test(name = "t", binary = "//:show", only = {only})')
    cells = workspace.cells(f"{here}:t", *flags)
    assert (len(cells), ran(cells)) == (6, expected)


def test_platform_leaves_variants_out(workspace, package):
    here = package(
        """
        load(":defs.bzl", "CPU", "CPUS")
        feature_targets(CPU)
        text(name = "name", words = if_variant(CPU, ["neon"], ["neon"], ["portable"]))
        CPUS.test(name = "t", binary = "//:show")
        CPUS.side_by_side(name = "both", target = ":name")
        """,
        PLATFORMS,
    )
    assert ran(workspace.cells(f"{here}:t")) == ["portable"]
    for flags, folders in [([], ["portable"]), (["--platforms=//:arm"], ["neon", "portable"])]:
        files = workspace.bazel("cquery", "--output=files", f"{here}:both", *flags).split()
        assert [file.split("/")[-2] for file in files] == folders
    message = workspace.fails("build", f"{here}:name", f"--{here}:cpu=neon")
    assert "cpu: variant 'neon' cannot be built for" in message
    assert "cpu:aarch64; this platform can have: portable" in message
