"""Names the targets that feature_targets() declares beside a feature's flag."""

visibility("//config/...")

INCOMPATIBLE = [Label("@platforms//:incompatible")]

def derived(feature, suffix):
    return feature.flag.same_package_label(feature.name + suffix)

def variant_is(feature, variant):
    """The config_setting that holds while `variant` is being built."""
    return derived(feature, "_is_" + variant)

def flag_is(feature, value):
    """The config_setting that holds when the user's flag says `value`, which may be "auto"."""
    return derived(feature, "_flag_is_" + value)
