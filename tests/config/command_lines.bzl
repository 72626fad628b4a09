"""An analysis test of the compile and link commands behind a target. It compiles nothing."""

_WordsInfo = provider("Every word of those commands.", fields = ["words"])

_EDGES = ["deps", "implementation_deps"]

def _words_impl(target, ctx):
    return _WordsInfo(words = depset(
        [word for action in target.actions if action.mnemonic in ["CppCompile", "CppLink"] for word in action.argv or []],
        transitive = [dep[_WordsInfo].words for edge in _EDGES for dep in getattr(ctx.rule.attr, edge, [])],
    ))

_words = aspect(implementation = _words_impl, attr_aspects = _EDGES)

def _configure_impl(_settings, attr):
    return {
        "//command_line_option:extra_toolchains": ["//tests/config:aarch64_toolchain"],
        "//command_line_option:platforms": [attr.platform],
        "//config:variant": attr.variant,
    }

_configure = transition(
    implementation = _configure_impl,
    inputs = [],
    outputs = ["//command_line_option:extra_toolchains", "//command_line_option:platforms", "//config:variant"],
)

def _command_lines_test_impl(ctx):
    words = ctx.attr.target[0][_WordsInfo].words.to_list()

    def occurs(text):
        return any([word.startswith(text) or word.endswith(text) for word in words])

    problems = ["missing " + text for text in ctx.attr.has if not occurs(text)]
    problems += ["unexpected " + text for text in ctx.attr.lacks if occurs(text)]
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "#!/bin/sh\necho '%s'\nexit %d\n" % ("\n".join(problems), len(problems)), is_executable = True)
    return DefaultInfo(executable = script)

command_lines_test = rule(
    implementation = _command_lines_test_impl,
    test = True,
    attrs = {
        "has": attr.string_list(doc = "Some word starts or ends with each."),
        "lacks": attr.string_list(doc = "No word starts or ends with any."),
        "platform": attr.string(mandatory = True),
        "target": attr.label(mandatory = True, cfg = _configure, aspects = [_words]),
        "variant": attr.string(default = "auto"),
    },
)
