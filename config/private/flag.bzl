"""The build settings."""

load(":labels.bzl", "ASSUMED", "as_option")

visibility("//...")

FlagInfo = provider("The value of a setting.", fields = ["value"])

def assumed_variant(entries, flag):
    """Returns the variant that a cell of matrix_binary_test() around this target stands for, if any."""
    return dict([entry.rsplit("=", 1) for entry in entries]).get(str(flag))

def _list_setting_impl(ctx):
    # The second lets a config_setting match an empty list.
    return [FlagInfo(value = ctx.build_setting_value), config_common.FeatureFlagInfo(value = " ".join(ctx.build_setting_value))]

def _choice_flag_impl(ctx):
    if ctx.build_setting_value not in ctx.attr.choices:
        fail("%s=%s is not valid: expected one of %s" % (as_option(ctx.label), ctx.build_setting_value, ", ".join(ctx.attr.choices)))
    return [FlagInfo(value = ctx.build_setting_value)]

def _variant_flag_impl(ctx):
    # The framework looks at the flag from outside such a cell, so this reader is the user's own.
    assumed = assumed_variant(ctx.attr._assumed[FlagInfo].value, ctx.label)
    if assumed and ctx.build_setting_value == "auto":
        fail(("%s is read under the cell '%s' of matrix_test() or matrix_binary_test(), which cannot set it. " +
              "Use matrix(), whose cells do; or select with if_variant().") % (as_option(ctx.label), assumed))
    return _choice_flag_impl(ctx)

# With "target", Bazel 9 builds a code generator once and not for each variant. It ignores a default.
_SCOPE = {"scope": attr.string(mandatory = True)}

list_setting = rule(implementation = _list_setting_impl, build_setting = config.string_list(), attrs = _SCOPE)

choice_flag = rule(
    implementation = _choice_flag_impl,
    build_setting = config.string(flag = True),
    attrs = {"choices": attr.string_list(mandatory = True)},
)

variant_flag = rule(
    implementation = _variant_flag_impl,
    build_setting = config.string(flag = True),
    attrs = _SCOPE | {
        "choices": attr.string_list(mandatory = True),
        "_assumed": attr.label(default = ASSUMED),
    },
)
