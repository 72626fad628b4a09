"""The rules that build a target as one build of a matrix."""

load(":labels.bzl", "ASSUMED", "STRICT")
load(":program.bzl", "ProgramInfo")

visibility("//config/...")

def _in_build_impl(ctx):
    target = ctx.attr.target[0]
    return [DefaultInfo(files = target[DefaultInfo].files)] + [
        target[provider]
        for provider in [ProgramInfo, InstrumentedFilesInfo]
        if provider in target
    ]

def _rule(implementation, inputs, outputs):
    return rule(
        implementation = _in_build_impl,
        attrs = {
            "flags": attr.string_dict(doc = "A feature's flag: its variant."),
            "strict": attr.bool(doc = "Whether to fail, and not skip, if a gated dependency is out."),
            "target": attr.label(
                allow_files = True,
                cfg = transition(implementation = implementation, inputs = inputs, outputs = outputs),
            ),
        },
    )

def _adding(settings, setting, entries):
    return {str(setting): sorted({entry: None for entry in settings[str(setting)] + entries})}

def _set_flags(settings, attr):
    return attr.flags | _adding(settings, STRICT, attr.flags.keys() if attr.strict else [])

def rule_that_sets_flags(features):
    """A transition's outputs are fixed when it is defined, so each matrix needs a rule of its own."""
    return _rule(_set_flags, [str(STRICT)], [str(STRICT)] + [str(feature.flag) for feature in features])

def _assume_flags(settings, attr):
    return _adding(settings, ASSUMED, ["%s=%s" % item for item in attr.flags.items()])

# For a table that has no rule made for it. The framework's selects follow it, but the flag does not.
assuming_flags = _rule(_assume_flags, [str(ASSUMED)], [str(ASSUMED)])

def flags_of(plan, build):
    return {str(plan.features[name].flag): variant for name, variant in build.variants.items()}
