"""Decides a feature's variant, in the targets that every select() reads.

The request is apart from the result, because a matrix asks only for that. It has an answer even
where the other features' defaults would not fit the request: its cells set those features too.
"""

load(":flag.bzl", "FlagInfo", "assumed_variant")
load(":labels.bzl", "ASSUMED", "STRICT", "as_option")

visibility("//config/...")

ChoiceInfo = provider("What a configuration makes of a feature.", fields = {
    "name": "The feature's.",
    "option": "Its flag, as the command line spells it.",
    "requested": "The variant that was asked for, or 'auto'.",
    "variant": "The same, with 'auto' decided.",
    "possible": "The variants that the platform can have.",
    "may_skip": "Whether a target that this variant puts out may put its users out, with no error.",
    "problem": "Why that variant cannot be built, if it cannot.",
})

def _chosen_by_defines(ctx, option):
    sets = json.decode(ctx.attr.defines)
    given = {name: ctx.var[name] for names in sets.values() for name in names if name in ctx.var}
    if not given:
        return None
    true = sorted([name for name, value in given.items() if value == "true"])
    for variant, names in sets.items():
        if names and names == true and all([value in ["true", "false"] for value in given.values()]):
            return variant
    fail("%s chooses no variant of %s. Remove that, and use %s=VARIANT with one of %s" % (
        " ".join(["--define=%s=%s" % item for item in given.items()]),
        ctx.attr.feature,
        option,
        ", ".join(list(sets)),
    ))

def _requested(ctx, option):
    flag = ctx.attr.flag[0]
    explicit = flag[FlagInfo].value
    if explicit == "auto":
        explicit = assumed_variant(ctx.attr._assumed[FlagInfo].value, flag.label)
    by_defines = _chosen_by_defines(ctx, option)
    if explicit and by_defines and explicit != by_defines:
        fail("%s=%s contradicts --define=%s=true, which chooses '%s'. Remove the --defines, and use the flag alone" % (
            option,
            explicit,
            "=true --define=".join(json.decode(ctx.attr.defines)[by_defines]),
            by_defines,
        ))
    return explicit or by_defines or "auto"

def _lacking(ctx, variant):
    return [
        str(constraint.label).lstrip("@")
        for constraint, variants in ctx.attr.required_by.items()
        if variant in variants.split(" ") and
           not ctx.target_platform_has_constraint(constraint[platform_common.ConstraintValueInfo])
    ]

def _possible(ctx):
    return [variant for variant in ctx.attr.variants if not _lacking(ctx, variant)]

def _platform_problem(ctx, variant):
    lacking = _lacking(ctx, variant)
    return lacking and "variant '%s' cannot be built for %s, which lacks %s; this platform can have: %s" % (
        variant,
        ctx.fragments.platform.platform,
        " and ".join(lacking),
        ", ".join(_possible(ctx)) or "no variant",
    )

def _unmet_need(ctx, option, variant, others):
    for name, allowed in json.decode(ctx.attr.needs)[variant]:
        other = others.get(name)
        if other and other.variant not in allowed:
            return "%s=%s needs %s to be %s, but it is '%s'%s. Change one of them, as with %s=%s" % (
                option,
                variant,
                name,
                " or ".join(["'%s'" % each for each in allowed]),
                other.variant,
                " by default" if other.requested == "auto" else " (%s=%s)" % (other.option, other.variant),
                other.option,
                allowed[0],
            )
    return None

def _choice_impl(ctx):
    option = as_option(ctx.attr.flag[0].label)
    requested = _requested(ctx, option)
    others = {target[ChoiceInfo].name: target[ChoiceInfo] for target in ctx.attr.others}

    def problem(variant):
        return _platform_problem(ctx, variant) or _unmet_need(ctx, option, variant, others)

    if requested == "auto":
        variant = ([variant for variant in ctx.attr.auto if not problem(variant)] + ctx.attr.auto)[0]
    else:
        variant = requested
        conflict = _unmet_need(ctx, option, variant, {name: other for name, other in others.items() if other.requested != "auto"})
        if conflict:
            fail("%s: %s" % (ctx.attr.feature, conflict))

    # A matrix of other features skips for this one if the user's flags or the platform decided it.
    strict = ctx.attr._strict[FlagInfo].value
    was_asked_for = str(ctx.attr.flag[0].label) not in strict and (requested != "auto" or variant != ctx.attr.auto[0])
    return [
        config_common.FeatureFlagInfo(value = requested),
        ChoiceInfo(
            name = ctx.attr.feature,
            option = option,
            requested = requested,
            variant = variant,
            possible = _possible(ctx),
            may_skip = was_asked_for or not strict,
            problem = problem(variant),
        ),
    ]

def _outside_cells_impl(_settings, _attr):
    return {str(ASSUMED): []}

_outside_cells = transition(implementation = _outside_cells_impl, inputs = [], outputs = [str(ASSUMED)])

choice = rule(
    implementation = _choice_impl,
    doc = "To a config_setting, the request: the flag's, else a cell's, else that of the --defines, else 'auto'.",
    fragments = ["platform"],
    attrs = {
        "auto": attr.string_list(),
        "defines": attr.string(doc = "JSON. Variant: the --defines that choose it."),
        "feature": attr.string(),
        "flag": attr.label(providers = [FlagInfo], cfg = _outside_cells),
        "needs": attr.string(doc = "JSON. Variant: a list of [feature, variants]."),
        "others": attr.label_list(providers = [ChoiceInfo], doc = "The features that `needs` names."),
        "required_by": attr.label_keyed_string_dict(doc = "Constraint: the variants that require it."),
        "variants": attr.string_list(),
        "_assumed": attr.label(default = ASSUMED),
        "_strict": attr.label(default = STRICT),
    },
)

def _resolved_variant_impl(ctx):
    chosen = ctx.attr.choice[ChoiceInfo]
    if chosen.problem:
        fail("%s: %s" % (chosen.name, chosen.problem))
    return [config_common.FeatureFlagInfo(value = chosen.variant)]

resolved_variant = rule(
    implementation = _resolved_variant_impl,
    doc = "To a config_setting, the variant that is built.",
    attrs = {"choice": attr.label(providers = [ChoiceInfo])},
)

def _may_skip_impl(ctx):
    return [config_common.FeatureFlagInfo(value = str(ctx.attr.choice[ChoiceInfo].may_skip))]

may_skip = rule(implementation = _may_skip_impl, attrs = {"choice": attr.label(providers = [ChoiceInfo])})
