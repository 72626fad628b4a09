"""The aspect finds the tests of a macro that would silently go wrong, and nothing else."""

import re

import pytest

ASPECT = "--aspects=//:features.bzl%check_macros"
TEST = "#ifdef APP_STRICT\n#endif\n"

# Each has the lines that test APP_STRICT or LEVEL.
SPELLINGS = {
    b"#ifndef APP_STRICT\n#endif\n": [1],
    b"\n  #  if 0\n#elif !defined(APP_STRICT) && 1\n#endif\n": [3],
    b"#if 0 || \\\n    LEVEL > 1\n#endif\n": [1],
    b"#if 0 /* a\n b */ || LEVEL\n#endif\n": [1],
    b"/* a\n b */ #if LEVEL\n#endif\n": [2],
    b"#define IS_WIDE (LEVEL > 1)\n": [1],
    b"\xef\xbb\xbf#if LEVEL\r\n#endif\r\n#if 0 || \\\r\n  LEVEL\r\n#endif\r\n": [1, 3],
    b"// caf\xe9\n#if LEVEL\n#endif": [2],
    b'const char* a = "/*";\nchar b = \'"\'; // "\n#if LEVEL\n#endif\n': [3],
    b"#if LEVEL_2 || MY_LEVEL || defined(APP_STRICTER)\n#endif\n": [],
    b"// #if LEVEL\n/*\n#if LEVEL\n*/\n#if 0  // LEVEL\n#endif  // LEVEL\n": [],
    b'const char* a = R"x(\n)"\n#if LEVEL\n)x";\n#define NAME "LEVEL"\n': [],
    b"#define CALL(LEVEL) Log(LEVEL)\n#undef LEVEL\n": [],
    b"enum Kind { LEVEL };\n": [],
    b"": [],
}


def findings(message):
    return sorted(
        (file, int(line)) for file, line in re.findall(r"/([\w.]+):(\d+): error: ", message)
    )


def test_spellings(workspace, package):
    files = {f"file{index}.h": text for index, text in enumerate(SPELLINGS)}
    here = package(f'cc_library(name = "lib", srcs = {list(files)})', files=files)
    expected = [(name, line) for name, text in files.items() for line in SPELLINGS[text]]
    assert findings(workspace.fails("build", f"{here}:lib", ASPECT)) == sorted(expected)


@pytest.mark.parametrize("edition", ["lab", "release"])
def test_target_that_never_gets_the_macro(workspace, package, edition):
    here = package(
        """
        cc_library(name = "plain", srcs = ["a.cc"], local_defines = feature_macros(SIMD))
        cc_library(name = "user", deps = [":plain"])
        """,
        files={"a.cc": "#if LEVEL\n#endif\n" + TEST},
    )
    message = workspace.fails("build", f"{here}:user", ASPECT, f"--//:edition={edition}")
    assert findings(message) == [("a.cc", 3)]
    assert (
        f"{here}:plain tests APP_STRICT, but does not get the macros of the feature audit"
        in message
    )


def test_public_header_and_what_it_includes(workspace, package):
    here = package(
        """
        gated_library("lib", AUDIT, hdrs = ["api.h"], srcs = ["detail.h", "tail.h"])
        AUDITS.cc_test(name = "t", srcs = ["main.cc"], deps = if_built(AUDIT, [":lib"]))
        """,
        files={
            "api.h": '#include "detail.h"\n' + TEST,
            "detail.h": TEST,
            "tail.h": TEST,
            "main.cc": "int main() {}\n",
        },
    )
    message = workspace.fails("test", f"{here}:t", ASPECT)
    assert set(findings(message)) == {("api.h", 2), ("detail.h", 1)}
    assert (
        f"a public header of {here}:lib tests APP_STRICT, a macro of the feature audit" in message
    )


def test_private_header_that_a_dependent_includes(workspace, package):
    here = package(
        """
        gated_library("lib", AUDIT, srcs = ["layout.h", "unused.h"])
        cc_library(name = "user", srcs = ["user.cc"], deps = [":lib"])
        """,
        files={"layout.h": TEST, "unused.h": TEST, "user.cc": '#include "layout.h"\n'},
    )
    message = workspace.fails("build", f"{here}:user", ASPECT)
    assert findings(message) == [("layout.h", 1)]
    assert f"{here}:user tests APP_STRICT, but does not get" in message


@pytest.mark.parametrize("edition", ["lab", "release"])
def test_right_uses_pass(workspace, package, edition):
    here = package(
        """
        gated_library(name = "gated", feature = AUDIT, srcs = ["a.cc", "a.h"])
        cc_library(name = "everywhere", srcs = ["a.cc"], local_defines = feature_macros(AUDIT))
        cc_library(name = "exported", hdrs = ["a.h"], defines = feature_macros(AUDIT))
        cc_library(name = "heir", srcs = ["a.cc"], deps = [":exported"])
        cc_library(name = "excused", hdrs = ["a.h"], tags = ["no_macro_check"])
        """,
        "another = macro_check([SIMD])",
        files={"a.cc": TEST, "a.h": TEST},
    )
    another = f"--aspects={here}:defs.bzl%another"
    workspace.bazel("build", f"{here}:all", ASPECT, another, f"--//:edition={edition}")
    assert len(list(workspace.root.glob(f"bazel-bin/{here[2:]}/heir.macros_checked.*"))) == 2
