"""Runs one executable as a test in one cell of a feature's matrix."""

visibility("//config/...")

_CELL = str(Label("//config/private:cell"))

# One setting serves every feature. A transition on the feature's own flag would need a rule of
# its own for each feature, since a transition's outputs are fixed when it is defined.
def _enter_cell_impl(_settings, attr):
    return {_CELL: attr.flag + "=" + attr.variant}

_enter_cell = transition(implementation = _enter_cell_impl, inputs = [], outputs = [_CELL])

def _cell_test_impl(ctx):
    binary = ctx.attr.binary[0][DefaultInfo]
    executable = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = executable, target_file = binary.files_to_run.executable, is_executable = True)
    runfiles = ctx.runfiles(ctx.files.data).merge_all(
        [binary.default_runfiles] + [data[DefaultInfo].default_runfiles for data in ctx.attr.data],
    )
    return [
        DefaultInfo(executable = executable, runfiles = runfiles),
        RunEnvironmentInfo(
            environment = {name: ctx.expand_location(value, ctx.attr.data) for name, value in ctx.attr.env.items()},
            inherited_environment = ctx.attr.env_inherit,
        ),
    ]

cell_test = rule(
    implementation = _cell_test_impl,
    test = True,
    attrs = {
        "binary": attr.label(mandatory = True, executable = True, cfg = _enter_cell),
        "data": attr.label_list(allow_files = True, cfg = _enter_cell),
        "env": attr.string_dict(),
        "env_inherit": attr.string_list(),
        "flag": attr.string(mandatory = True),
        "variant": attr.string(mandatory = True),
    },
)
