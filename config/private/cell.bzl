"""The test rule of one cell."""

load(":labels.bzl", "in_capitals")
load(":program.bzl", "ProgramInfo")

visibility("//config/...")

def cell_environment(plan, build, cell):
    """The switches of a cell, and what it tells its test about itself.

    Args:
      plan: the matrix's.
      build: one of its builds.
      cell: one of that build's cells.

    Returns:
      The attributes `switches` and `claims` of cell_test.
    """
    switches = {}
    claims = {}
    for name, feature in plan.features.items():
        variant, state = build.variants[name], cell.states[name]
        if feature.switch:
            switches[feature.switch] = state if feature.variants[variant].built else ""
        for suffix in ["_" + in_capitals(feature)] + ([""] if len(plan.features) == 1 else []):
            claims["SLUICE_CELL_VARIANT" + suffix] = variant
            claims["SLUICE_CELL_SWITCH" + suffix] = state
    return dict(switches = switches, claims = claims)

def _cell_test_impl(ctx):
    program = ctx.attr.build[ProgramInfo]
    for name, claim in ctx.attr.claims.items():
        is_of_one_feature = name not in ["SLUICE_CELL_VARIANT", "SLUICE_CELL_SWITCH"]
        if is_of_one_feature and program.env.get(name, claim) != claim:
            fail("this cell has %s=%s, but the cell that it wraps has '%s'. Wrap that cell's binary, or use `only`" %
                 (name, claim, program.env[name]))

    executable = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = executable, target_file = program.executable, is_executable = True)
    return [
        DefaultInfo(executable = executable, runfiles = program.runfiles),
        RunEnvironmentInfo(
            # A cell inside this one keeps the claims that name no feature: its test knows only it.
            environment = ctx.attr.claims | program.env | ctx.attr.switches,
            inherited_environment = [name for name in program.env_inherit if name not in ctx.attr.switches],
        ),
        ctx.attr.build[InstrumentedFilesInfo],
    ]

cell_test = rule(
    implementation = _cell_test_impl,
    test = True,
    attrs = {
        "build": attr.label(providers = [ProgramInfo]),
        "claims": attr.string_dict(),
        "switches": attr.string_dict(),
        # `bazel coverage` looks for these two by name.
        "_collect_cc_coverage": attr.label(default = "@bazel_tools//tools/test:collect_cc_coverage", executable = True, cfg = "exec"),
        "_lcov_merger": attr.label(default = configuration_field("coverage", "output_generator"), executable = True, cfg = "exec"),
    },
)
