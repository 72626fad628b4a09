"""A mistyped table or matrix gets a message that names the field."""

import pytest


def table(variants='{"a": variant()}', more=""):
    return f'F = feature(name = "f", flag = Label(":flag"), variants = {variants}, {more})\n'


def row(fields):
    return table(f'{{"a": variant({fields})}}')


IN_TABLES = {
    row('macros = "M"'): 'variant: macros is "M": expected a list',
    row(
        'macros = ["-DM"]'
    ): 'variant: macros has "-DM": expected "NAME" or "NAME=VALUE", without -D',
    row('macros = ["M=1", "M=2"]'): "expected one value for each name",
    row("default = True"): 'variant: default is True: expected "on", "off" or "absent"',
    row(
        'default = "off"'
    ): 'variants["a"].default is "off": expected "on" or "absent", as there is no switch',
    row('deps = "//:lib"'): 'variant: deps is "//:lib": expected a list',
    row("requires = [1]"): "variant: requires has 1: expected the Label of a constraint value",
    row(
        'needs = {"simd": ["wide"]}'
    ): "expected a list, in which each is one_of(FEATURE, [VARIANT, ...])",
    row("needs = [SIMD]"): "variant: needs has feature simd: expected one_of(",
    row(
        'needs = [one_of(SIMD, ["huge"])]'
    ): 'one_of: variants has "huge": expected one of narrow, wide',
    row(
        'needs = [one_of("simd", ["wide"])]'
    ): 'one_of: feature is "simd": expected the result of feature()',
    table(
        '{"a": {"macros": []}}'
    ): 'feature f: variants["a"] is {"macros": []}: expected variant(...)',
    table('["a"]'): 'feature f: variants is ["a"]: expected a dict',
    table('{"auto": variant()}'): 'feature f: a name in variants is "auto"',
    table('{"a b": variant()}'): 'feature f: a name in variants is "a b"',
    table(more='switch = "MY SWITCH"'): 'feature f: switch is "MY SWITCH": expected the name of an',
    table(
        more='constant = "kF"'
    ): 'feature f: constant is "kF": expected a C++ name with a namespace',
    table(more='auto = "a"'): 'feature f: auto is "a": expected a list',
    table().replace('Label(":flag")', '":flag"'): 'feature f: flag is ":flag": expected Label(',
    "F = matrix(AUDIT)": "matrix: features is feature audit: expected a list",
    "F = matrix([AUDIT, AUDIT])": "features audit and audit share the name",
    row('macros = ["LEVEL"]')
    + "M = matrix([F, SIMD])": "features f and simd share the macro LEVEL",
    row('needs = [one_of(SIMD, ["wide"])]') + "M = matrix([F])": "variant 'a' of f needs simd",
    'F = matrix([AUDIT], exclude = [{"edition": "lab"}])': 'exclude has "edition": expected',
    'F = matrix([AUDIT], exclude = [{"audit": "on"}])': 'exclude["audit"] has "on"',
    'F = matrix([AUDIT], exclude = ["lab", "release"])': "leave no build",
    'F = matrix([AUDIT], exclude = ["lab"], include = ["lab"])': "an entry of include is",
    'F = matrix([feature(name = "f%d" % i, flag = Label(":g%d" % i), variants = '
    '{"a": variant(), "b": variant()}) for i in range(30)])': "more than 1024 builds; set pairwise",
    "F = macro_check(AUDIT)": "macro_check: features is feature audit: expected a list",
}
IN_BUILD_FILES = {
    "feature_targets(AUDIT)": "feature_targets(audit) belongs in the package of",
    'gated_library(name = "x", feature = "audit")': 'x: feature is "audit": expected the result of',
    'X = if_variant(AUDIT, "lab", [])': 'if_variant(audit): variants is "lab": expected a list',
    'X = if_macro(AUDIT, "STRICT", [])': 'macro has "STRICT": expected one of APP_STRICT',
    'AUDITS.test("t", "//:show", only = ["lba"])': 't: only has "lba": expected one of lab.on',
    'AUDITS.test("t", "//:show", only = [])': "t: only is []: expected it to fit a cell",
    'AUDITS.test("t", "//:show", env = {"APP_AUDIT": "1"})': "t: each cell sets APP_AUDIT itself",
}


def test_mistakes_found_while_loading(workspace, package):
    """One command serves them all, as each has a package of its own."""
    cases = [(package('load(":defs.bzl", "F")', text), said) for text, said in IN_TABLES.items()]
    cases += [(package(text), said) for text, said in IN_BUILD_FILES.items()]
    output = workspace.fails("build", "--keep_going", *[f"{here}:all" for here, _ in cases])
    assert [said for _, said in cases if said not in output] == []


@pytest.mark.parametrize(
    "use",
    [
        'gated_library(name = "x", feature = F)',
        'text(name = "x", words = if_built(F, []))',
        'M.test(name = "x", binary = "//:show")',
    ],
)
def test_missing_feature_targets(workspace, package, use):
    here = package(f'load(":defs.bzl", "F", "M")\n{use}', table() + "M, _rule = matrix([F])")
    assert ".if_missing_call_feature_targets" in workspace.fails("build", f"{here}:x")


def test_unknown_variant(workspace):
    message = workspace.fails("build", "//:variants", "--//:edition=lba")
    assert "--//:edition=lba is not valid: expected one of auto, lab, release" in message
