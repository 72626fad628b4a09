"""Names what feature_targets() declares beside a feature's flag."""

visibility("//config/...")

# The flags set by the matrices, around a target, that may not skip a cell for want of a gated one.
STRICT = Label("//config/private:strict")

# "FLAG=VARIANT" for each cell of matrix_binary_test() that a target is built under.
ASSUMED = Label("//config/private:assumed")

def derived(feature, suffix):
    return feature.flag.same_package_label(feature.name + suffix)

def internal(feature, suffix):
    """A target that users do not name. Bazel shows its name to whoever forgot feature_targets()."""
    return derived(feature, suffix + ".if_missing_call_feature_targets")

def choice_of(feature):
    return internal(feature, "_choice")

def variant_is(feature, variant):
    """The condition that `variant` is being built."""
    return internal(feature, "_is_" + variant)

def may_skip_in(feature, variant):
    """The condition that `variant` is being built, and a target that it puts out is no mistake."""
    return internal(feature, "_may_skip_in_" + variant)

def request_is(feature, value):
    """The condition that the user asked for `value`, which may be "auto"."""
    return internal(feature, "_flag_is_" + value)

def may_skip_for(feature, value):
    """The same, and a cell that this puts out is no mistake."""
    return internal(feature, "_may_skip_for_" + value)

def must_not_be(feature, variant):
    """A constraint that no platform has. Bazel shows its name for a target that it puts out."""
    return derived(feature, "_must_not_be_" + variant)

def as_option(flag):
    """Spells a flag as the command line takes it."""
    return "--%s//%s:%s" % (str(flag).partition("//")[0] if flag.repo_name else "", flag.package, flag.name)

def in_capitals(feature):
    return "".join([c.upper() if c.isalnum() else "_" for c in feature.name.elems()])

def macros_marker(feature):
    """The macro that comes with a feature's own in every variant, even one that has none."""
    return "SLUICE_MACROS_OF_" + in_capitals(feature)
