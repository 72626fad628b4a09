"""What a cell runs: an executable with its arguments, environment and data.

It is a target of its own, below the cell's transition, so that a select() in any of them sees the
cell's variant.
"""

load(":expand.bzl", "expand", "expand_arguments", "expand_locations", "shell_quoted")

visibility("//config/...")

ProgramInfo = provider("How to run a test.", fields = ["executable", "runfiles", "env", "env_inherit"])

_TestInfo = provider("What a wrapped test declares.", fields = ["args", "env", "env_inherit"])

def _declared_impl(target, ctx):
    if not ctx.rule.kind.endswith("_test"):
        return []
    attributes = ctx.rule.attr
    env, inherited = {}, []
    if RunEnvironmentInfo in target:
        env, inherited = target[RunEnvironmentInfo].environment, target[RunEnvironmentInfo].inherited_environment
    elif ctx.rule.kind == "sh_test":  # Bazel 7's own lacks that provider.
        env, inherited = {name: expand(ctx, attributes, value) for name, value in attributes.env.items()}, attributes.env_inherit
    return [_TestInfo(args = expand_arguments(ctx, attributes, attributes.args), env = env, env_inherit = inherited)]

_declared = aspect(implementation = _declared_impl)

def _program_impl(ctx):
    binary = ctx.attr.binary
    is_test = _TestInfo in binary
    own = binary[_TestInfo] if is_test else _TestInfo(args = [], env = {}, env_inherit = [])
    executable = ctx.executable.binary
    runfiles = ctx.runfiles([executable] + ctx.files.data).merge_all(
        [target[DefaultInfo].default_runfiles for target in [binary] + ctx.attr.data],
    )
    arguments = (own.args if ctx.attr.keeps_args else []) + expand_arguments(ctx, ctx.attr, ctx.attr.arguments)

    # A test may also look for its files beside $0, so it has to start under its own name.
    if arguments or is_test:
        command = " ".join([shell_quoted(word) for word in [executable.short_path] + arguments])
        executable = ctx.actions.declare_file(ctx.label.name + ".sh")

        # Not sh, which drops a variable whose name has a dot.
        ctx.actions.write(executable, '#!/usr/bin/env bash\nexec "$PWD"/%s "$@"\n' % command, is_executable = True)
    return [
        ProgramInfo(
            executable = executable,
            runfiles = runfiles,
            env = own.env | {name: expand_locations(ctx, ctx.attr, value) for name, value in ctx.attr.env.items()},
            env_inherit = own.env_inherit + ctx.attr.env_inherit,
        ),
        coverage_common.instrumented_files_info(ctx, dependency_attributes = ["binary", "data"]),
    ]

program = rule(
    implementation = _program_impl,
    attrs = {
        "arguments": attr.string_list(),
        "binary": attr.label(mandatory = True, executable = True, cfg = "target", aspects = [_declared]),
        "data": attr.label_list(allow_files = True),
        "env": attr.string_dict(),
        "env_inherit": attr.string_list(),
        "keeps_args": attr.bool(doc = "Whether a wrapped test's own `args` come first."),
    },
)
