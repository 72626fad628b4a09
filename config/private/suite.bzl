"""Declares the targets of a test that runs in a matrix.

    NAME                  a suite of
    NAME.CELL             a test for each cell, which sets the switches and runs
    NAME.built_as.BUILD   a transition for each build, which sets the flags for
    NAME.wrapped_program  the executable with its arguments, environment and data
"""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load(":build.bzl", "flags_of")
load(":cell.bzl", "cell_environment", "cell_test")
load(":labels.bzl", "derived")
load(":plan.bzl", "cells_in_only", "make_plan")
load(":program.bzl", "program")
load(":skips.bzl", "NOT_IN_ONLY", "constraints_of", "fails_if_no_build_fits")
load(":table.bzl", "check_feature")

visibility("//config/...")

_PROGRAM_ATTRIBUTES = ["data", "env", "env_inherit", "target_compatible_with"]
_TEST_ATTRIBUTES = _PROGRAM_ATTRIBUTES + ["args", "flaky", "local", "only", "shard_count", "size", "tags", "timeout", "visibility"]
_HELPER = dict(testonly = True, tags = ["manual"], visibility = ["//visibility:private"])

def _take(kwargs, keys):
    return {key: kwargs.pop(key) for key in keys if key in kwargs}

def lenient_matrix(feature, rule):
    """What the macros of one feature run in. They skip a cell whose gated dependency is out."""
    check_feature("feature", feature)
    return struct(plan = make_plan([feature]), rule = rule, strict = False)

def declare_test(name, matrix, binary, only = None, args = [], tags = [], **kwargs):
    """Declares the suite and its cells.

    Args:
      name: of the suite.
      matrix: a struct of its `plan`, the `rule` for its builds, and whether it is `strict`.
      binary: the executable.
      only: as in matrix().
      args: as in any test.
      tags: given to the suite and to each cell.
      **kwargs: common test attributes.
    """
    plan = matrix.plan
    for feature in plan.features.values():
        if type(kwargs.get("env")) == "dict" and feature.switch in kwargs["env"]:
            fail("%s: each cell sets %s itself; use `only` to choose cells" % (name, feature.switch))
    chosen = cells_in_only(name, plan, only)

    # Bazel passes plain arguments itself, so that --run_under gets the binary and not a script.
    args_are_plain = type(args) in ["list", "tuple"] and "$" not in "".join(args)
    program(
        name = name + ".wrapped_program",
        binary = binary,
        arguments = [] if args_are_plain else args,
        keeps_args = matrix.strict or not args,
        **(_take(kwargs, _PROGRAM_ATTRIBUTES + ["toolchains"]) | _HELPER)
    )

    guard = fails_if_no_build_fits(name + ".has_request", plan) if plan.is_reduced else []
    for build in plan.builds:
        constraints = constraints_of(plan, build) + guard
        built = "%s.built_as.%s" % (name, build.name)
        if any([cell.name in chosen for cell in build.cells]):
            matrix.rule(
                name = built,
                target = name + ".wrapped_program",
                flags = flags_of(plan, build),
                strict = matrix.strict,
                target_compatible_with = constraints,
                **_HELPER
            )
        for cell in build.cells:
            cell_test(
                name = name + "." + cell.name,
                build = built if cell.name in chosen else None,
                args = args if args_are_plain else [],
                tags = tags,
                target_compatible_with = constraints if cell.name in chosen else NOT_IN_ONLY,
                **(cell_environment(plan, build, cell) | kwargs)
            )
    native.test_suite(
        name = name,
        tags = tags,
        tests = [name + "." + cell.name for build in plan.builds for cell in build.cells],
        visibility = kwargs.get("visibility"),
    )

def declare_cc_test(name, matrix, **kwargs):
    """Declares NAME.binary from the attributes of a cc_test, and runs it in the matrix."""
    test_attributes = _take(kwargs, _TEST_ATTRIBUTES)
    cc_binary(name = name + ".binary", **(kwargs | dict(testonly = True, tags = ["manual"])))
    declare_test(name, matrix, binary = name + ".binary", **test_attributes)

def with_test_main(feature, deps):
    if not feature.accessor:
        fail("feature %s has no `accessor`, which the supplied main() needs: use the cc_test of matrix(), with your own" % feature.name)
    return deps + [derived(feature, "_test_main")]
