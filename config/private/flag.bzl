"""A typed string flag."""

visibility("//...")

FlagInfo = provider("The value of a choice_flag.", fields = ["value"])

def _choice_flag_impl(ctx):
    value = ctx.build_setting_value
    if ctx.attr.choices and value not in ctx.attr.choices:
        fail("--%s=%s is not valid: expected one of %s" % (
            ("@" if ctx.label.workspace_name else "") + str(ctx.label).lstrip("@"),
            value,
            ", ".join(ctx.attr.choices),
        ))
    return [FlagInfo(value = value)]

choice_flag = rule(
    implementation = _choice_flag_impl,
    build_setting = config.string(flag = True),
    attrs = {"choices": attr.string_list(doc = "The accepted values; any, when empty.")},
)
