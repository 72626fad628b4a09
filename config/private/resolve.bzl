"""Decides a feature's variant, in the one target that every select() reads."""

load(":flag.bzl", "FlagInfo")

visibility("//config/...")

def _resolved_variant_impl(ctx):
    lacking = {
        variant: [
            str(constraint.label).lstrip("@")
            for constraint, variants in ctx.attr.required_by.items()
            if variant in variants.split(" ") and
               not ctx.target_platform_has_constraint(constraint[platform_common.ConstraintValueInfo])
        ]
        for variant in ctx.attr.variants
    }
    possible = [variant for variant in ctx.attr.variants if not lacking[variant]]

    cell_flag, _, cell_variant = ctx.attr._cell[FlagInfo].value.partition("=")
    chosen = cell_variant if cell_flag == str(ctx.attr.flag.label) else ctx.attr.flag[FlagInfo].value
    if chosen == "auto":
        chosen = ([variant for variant in ctx.attr.auto if variant in possible] + ctx.attr.auto)[0]
    if lacking[chosen]:
        fail("variant '%s' cannot be built for %s, which lacks %s; this platform can have: %s" % (
            chosen,
            ctx.fragments.platform.platform,
            " and ".join(lacking[chosen]),
            ", ".join(possible) or "no variant",
        ))
    return [config_common.FeatureFlagInfo(value = chosen)]

resolved_variant = rule(
    implementation = _resolved_variant_impl,
    doc = "The matrix cell's variant, else the flag's, else the first of `auto` that the platform can have.",
    fragments = ["platform"],
    attrs = {
        "auto": attr.string_list(mandatory = True),
        "flag": attr.label(mandatory = True, providers = [FlagInfo]),
        "required_by": attr.label_keyed_string_dict(doc = "Constraint: the variants that need it."),
        "variants": attr.string_list(mandatory = True),
        "_cell": attr.label(default = "//config/private:cell"),
    },
)
