"""Says which cells the user's flags and the platform leave to run."""

load(":combinations.bzl", "is_possible", "matches")
load(":labels.bzl", "choice_of", "may_skip_for", "must_not_be", "request_is")
load(":resolve.bzl", "ChoiceInfo")

visibility("//config/...")

NOT_IN_ONLY = select(
    {Label("//config/private:outside_matrices"): [Label("//config/private:cell_must_be_listed_in_only")]},
    no_match_error = "its `only` leaves this cell out, but another matrix needs it",
)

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
        own = build.variants[name]
        constraints = constraints + select(
            {request_is(feature, value): [] for value in ["auto", own]} |
            {may_skip_for(feature, other): [must_not_be(feature, other)] for other in feature.variants if other != own},
            no_match_error = ("this cell has %s '%s', but another matrix needs it in another variant. " +
                              "Wrap its binary, or use `only`") % (name, own),
        )
    return constraints

def _has_request_impl(ctx):
    plan = json.decode(ctx.attr.plan)
    choices = [target[ChoiceInfo] for target in ctx.attr.choices]
    requests = [choice for choice in choices if choice.requested != "auto"]
    open = {choice.name: [variant for variant in choice.possible if choice.requested in ["auto", variant]] for choice in choices}
    if all(open.values()) and is_possible(open, plan["forbidden"]) and not any([matches(open, row) for row in plan["builds"]]):
        fail("no build of this pairwise matrix has %s on this platform, so none of its cells would run. Add a build to its `include`" %
             (" ".join(["%s=%s" % (request.option, request.requested) for request in requests]) or "variants that can be built"))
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
        plan = json.encode(dict(forbidden = plan.forbidden, builds = [build.variants for build in plan.builds])),
        tags = ["manual"],
    )
    native.config_setting(name = name, flag_values = {name + "_check": "yes"}, tags = ["manual"])
    return select({name: []})
