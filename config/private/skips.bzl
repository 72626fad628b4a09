"""Says which cells the user's flags and the platform leave to run."""

load(":combinations.bzl", "is_possible", "matches")
load(":labels.bzl", "choice_of", "must_not_be", "request_is")
load(":resolve.bzl", "ChoiceInfo")

visibility("//config/...")

NOT_IN_ONLY = [Label("//config/private:cell_must_be_listed_in_only")]

def constraints_of(plan, build):
    """The `target_compatible_with` of a build's cells.

    Args:
      plan: the matrix's.
      build: one of its builds.

    Returns:
      What the build requires of the platform, and a reason for each flag that chooses another.
    """
    constraints = build.requires
    for name, feature in plan.features.items():
        constraints = constraints + select({
            request_is(feature, value): [] if value in ["auto", build.variants[name]] else [must_not_be(feature, value)]
            for value in ["auto"] + feature.variants.keys()
        })
    return constraints

def _has_request_impl(ctx):
    plan = json.decode(ctx.attr.plan)
    requests = [target[ChoiceInfo] for target in ctx.attr.choices if target[ChoiceInfo].requested != "auto"]
    pattern = {request.name: [request.requested] for request in requests}
    if is_possible(plan["options"] | pattern, plan["forbidden"]) and not any([matches(pattern, row) for row in plan["builds"]]):
        fail("no build of this pairwise matrix has %s, so none of its cells would run. Choose fewer features, or add %r to its `include`" % (
            " ".join(["%s=%s" % (request.option, request.requested) for request in requests]),
            {request.name: request.requested for request in requests},
        ))
    return [config_common.FeatureFlagInfo(value = "yes")]

_has_request = rule(
    implementation = _has_request_impl,
    attrs = {"choices": attr.label_list(providers = [ChoiceInfo]), "plan": attr.string()},
)

def fails_if_no_build_fits(name, plan):
    """Keeps three flags or more from skipping a whole pairwise matrix by chance.

    Args:
      name: for the targets that this declares.
      plan: the matrix's.

    Returns:
      A select to add to `target_compatible_with`, which is read even for a cell that is skipped.
    """
    _has_request(
        name = name + "_check",
        choices = [choice_of(feature) for feature in plan.features.values()],
        plan = json.encode(dict(options = plan.options, forbidden = plan.forbidden, builds = [build.variants for build in plan.builds])),
        tags = ["manual"],
    )
    native.config_setting(name = name, flag_values = {name + "_check": "yes"}, tags = ["manual"])
    return select({name: []})
