"""Declares a feature's flag, and the conditions that selects use."""

load(":flag.bzl", "variant_flag")
load(":labels.bzl", "choice_of", "derived", "internal", "may_skip_for", "may_skip_in", "must_not_be", "request_is", "variant_is")
load(":resolve.bzl", "choice", "may_skip", "resolved_variant")

visibility("//config/...")

_PUBLIC = ["//visibility:public"]
_REASON = Label("//config/private:reason")

# buildifier: disable=unnamed-macro
def declare_settings(feature):
    """Declares them in the current package.

    Args:
      feature: the table.
    """
    rows = feature.variants
    variant_flag(
        name = feature.flag.name,
        build_setting_default = "auto",
        choices = ["auto"] + rows.keys(),
        scope = "universal" if feature.reaches_tools else "target",
        visibility = _PUBLIC,
    )
    choice(
        name = choice_of(feature).name,
        feature = feature.name,
        flag = feature.flag,
        variants = rows.keys(),
        auto = feature.auto,
        defines = json.encode({name: row.chosen_by_defines for name, row in rows.items()}),
        needs = json.encode({name: [(need.feature.name, need.variants) for need in row.needs] for name, row in rows.items()}),
        others = {choice_of(need.feature): None for row in rows.values() for need in row.needs}.keys(),
        required_by = {
            constraint: " ".join([name for name in rows if constraint in rows[name].requires])
            for row in rows.values()
            for constraint in row.requires
        },
        visibility = _PUBLIC,
    )
    resolved = derived(feature, "_resolved")
    resolved_variant(name = resolved.name, choice = choice_of(feature))
    skips = internal(feature, "_may_skip")
    may_skip(name = skips.name, choice = choice_of(feature))

    def condition(labels, flag_values):
        for label in labels:
            native.config_setting(name = label.name, flag_values = flag_values, visibility = _PUBLIC)

    for value in ["auto"] + rows.keys():
        condition([may_skip_for(feature, value)], {choice_of(feature): value, skips: "True"})
        condition([request_is(feature, value), derived(feature, "_flag_is_" + value)], {choice_of(feature): value})

    for name in rows:
        condition([variant_is(feature, name), derived(feature, "_is_" + name)], {resolved: name})
        condition([may_skip_in(feature, name)], {resolved: name, skips: "True"})
        native.constraint_value(name = must_not_be(feature, name).name, constraint_setting = _REASON, visibility = _PUBLIC)
