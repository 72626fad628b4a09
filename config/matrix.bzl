"""Runs a test, written once, in every cell of a matrix of features.

    # features.bzl
    MATRIX, _matrix_rule = matrix([AUDIT, SIMD])

    # BUILD
    MATRIX.cc_test(name = "sum_test", srcs = ["sum_test.cc"])

A build has a variant for each feature, and a cell is a build with each switch on or off. That test
becomes the targets `sum_test.lab.on-avx2`, `sum_test.release-scalar` and so on, and a suite
`sum_test` of them all. When a feature's flag names a variant, the cells of the others show as
SKIPPED.
"""

load("//config/private:build.bzl", "assuming_flags", "rule_that_sets_flags")
load("//config/private:describe.bzl", "declare_description")
load("//config/private:plan.bzl", "make_plan")
load("//config/private:side_by_side.bzl", "declare_side_by_side")
load("//config/private:suite.bzl", "declare_cc_test", "declare_test", "lenient_matrix", "with_test_main")

# buildifier: disable=unnamed-macro
def matrix(features, *, exclude = [], include = [], pairwise = False):
    """Makes the macros of a matrix. Call it in a .bzl file, and assign both results to globals.

    `exclude`, `include` and the macros' `only` are lists of patterns. A pattern is a dict from some
    features' names to a variant or a list of them, or just a variant that one feature alone has.
    In `only`, a switch's state ("on") or both ("lab.on") may stand for a variant.

    Args:
      features: the tables, including any that they need.
      exclude: the builds to leave out.
      include: builds that a pairwise matrix has to have.
      pairwise: whether to build just enough for every valid pair of variants to occur.

    Returns:
      A struct of four macros, and a rule that Bazel accepts only if a global holds it.

        test(name, binary, only, ...)          any executable or test, in every cell
        cc_test(name, srcs, only, ...)         the same, from the attributes of a cc_test
        side_by_side(name, target, only, ...)  a target's files from every build, in NAME/BUILD/
        describe(name)                         a program that prints the matrix; it takes --json
    """
    plan = make_plan(features, exclude, include, pairwise)
    this = struct(plan = plan, rule = rule_that_sets_flags(features), strict = True)
    return struct(
        test = lambda name, binary, **kwargs: declare_test(name, this, binary, **kwargs),
        cc_test = lambda name, **kwargs: declare_cc_test(name, this, **kwargs),
        side_by_side = lambda name, target, **kwargs: declare_side_by_side(name, this, target, **kwargs),
        describe = lambda name, **kwargs: declare_description(name, plan, **kwargs),
    ), this.rule

def matrix_test(name, feature, deps = [], **kwargs):
    """matrix_binary_test() for a GoogleTest program. It brings a main() that checks the cell it is in.

    Args:
      name: of the suite.
      feature: the table whose matrix it runs in.
      deps: as in cc_test, without a main().
      **kwargs: the attributes of cc_test, and `only` as in matrix().
    """
    declare_cc_test(name, lenient_matrix(feature, assuming_flags), deps = with_test_main(feature, deps), **kwargs)

def matrix_binary_test(name, feature, binary, only = None, env = {}, tags = [], target_compatible_with = [], **kwargs):
    """Any executable as a test in each cell of one feature, with no rule made for it.

    Prefer matrix(). These cells cannot set the feature's flag, so a target under them that reads
    the flag itself fails to build; and a cell whose gated dependency is out is skipped.

    Args:
      name: of the suite.
      feature: the table whose matrix it runs in.
      binary: the executable.
      only: as in matrix().
      env: more environment variables.
      tags: given to the suite and to each cell.
      target_compatible_with: constraints on each cell.
      **kwargs: common test attributes, such as size and data.
    """
    declare_test(
        name,
        lenient_matrix(feature, assuming_flags),
        binary,
        only = only,
        env = env,
        tags = tags,
        target_compatible_with = target_compatible_with,
        **kwargs
    )
