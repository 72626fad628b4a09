"""What a cell runs: an executable with its arguments, environment and data.

It is a target of its own, below the cell's transition, so that a select() in any of them sees the
cell's variant.
"""

load(":expand.bzl", "expand", "expand_arguments", "expand_locations", "shell_quoted")

visibility("//config/...")

ProgramInfo = provider("How to run a test.", fields = ["executable", "runfiles", "env", "env_inherit"])

_DeclaredInfo = provider("What an executable's own target declares.", fields = ["args", "env", "env_inherit", "is_test"])

def _declared_impl(target, ctx):
    attributes = ctx.rule.attr
    if RunEnvironmentInfo in target:
        env, inherited = target[RunEnvironmentInfo].environment, target[RunEnvironmentInfo].inherited_environment
    else:
        env = {name: expand(ctx, attributes, value) for name, value in getattr(attributes, "env", {}).items()}
        inherited = getattr(attributes, "env_inherit", [])
    return _DeclaredInfo(
        args = expand_arguments(ctx, attributes, getattr(attributes, "args", [])),
        env = env,
        env_inherit = inherited,
        is_test = ctx.rule.kind.endswith("_test"),
    )

_declared = aspect(implementation = _declared_impl)

def _program_impl(ctx):
    binary = ctx.attr.binary
    declared = binary[_DeclaredInfo]
    executable = ctx.executable.binary
    runfiles = ctx.runfiles([executable] + ctx.files.data).merge_all(
        [target[DefaultInfo].default_runfiles for target in [binary] + ctx.attr.data],
    )
    arguments = (declared.args if ctx.attr.keeps_args else []) + expand_arguments(ctx, ctx.attr, ctx.attr.arguments)

    # A test may also look for its files beside $0, so it has to start under its own name.
    if arguments or declared.is_test:
        command = " ".join([shell_quoted(word) for word in [executable.short_path] + arguments])
        executable = ctx.actions.declare_file(ctx.label.name + ".sh")
        ctx.actions.write(executable, '#!/bin/sh\nexec "$PWD"/%s "$@"\n' % command, is_executable = True)
    return [
        ProgramInfo(
            executable = executable,
            runfiles = runfiles,
            env = declared.env | {name: expand_locations(ctx, ctx.attr, value) for name, value in ctx.attr.env.items()},
            env_inherit = declared.env_inherit + ctx.attr.env_inherit,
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
        "keeps_args": attr.bool(doc = "Whether the binary's own `args` come first."),
    },
)
