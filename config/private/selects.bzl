"""The selects that derive from a feature's table."""

load(":checks.bzl", "check_known")
load(":labels.bzl", "macros_marker", "may_skip_in", "must_not_be", "variant_is")
load(":table.bzl", "check_feature", "macro_name")

visibility("//config/...")

def by_variant(feature, value_of):
    check_feature("feature", feature)
    return select({variant_is(feature, name): value_of(name) for name in feature.variants})

def if_variant(feature, variants, then, otherwise = []):
    """Selects `then` in the named variants."""
    check_feature("if_variant: feature", feature)
    check_known("if_variant(%s): variants" % feature.name, variants, feature.variants)
    return by_variant(feature, lambda name: then if name in variants else otherwise)

def _spellings(macros):
    return {spelling: None for macro in macros for spelling in [macro_name(macro), macro]}

def if_macro(feature, macro, then, otherwise = []):
    """Selects `then` in the variants that define `macro`: "NAME" with any value, or "NAME=VALUE"."""
    check_feature("if_macro: feature", feature)
    check_known("if_macro(%s): macro" % feature.name, [macro], _spellings(feature.macros))
    return by_variant(feature, lambda name: then if macro in _spellings(feature.variants[name].macros) else otherwise)

def if_built(feature, then, otherwise = []):
    """Selects `then` in the variants that have the feature, whether or not it is on by default."""
    return by_variant(feature, lambda name: then if feature.variants[name].built else otherwise)

def feature_deps(feature):
    """Selects the variant's dependencies."""
    return by_variant(feature, lambda name: feature.variants[name].deps)

def feature_macros(feature):
    """Selects the variant's macros, for the `local_defines` of a target that exists in all variants."""
    return by_variant(feature, lambda name: feature.variants[name].macros + [macros_marker(feature)])

def only_in(feature, variants = None):
    """Puts a target out of the other variants, through its `target_compatible_with`.

    Args:
      feature: the table.
      variants: where the target exists; by default, wherever the feature is built.

    Returns:
      A select. It has no match under a matrix, so that a cell which needs the target fails.
    """
    check_feature("only_in: feature", feature)
    if variants == None:
        variants = [name for name, row in feature.variants.items() if row.built]
    check_known("only_in(%s): variants" % feature.name, variants, feature.variants)
    others = [name for name in feature.variants if name not in variants]
    return select(
        {variant_is(feature, name): [] for name in variants} |
        {may_skip_in(feature, name): [must_not_be(feature, name)] for name in others},
        no_match_error = ("it does not exist where %s is %s, but a matrix needs it there. Depend on it through if_built() " +
                          "or if_variant(), give it a `fallback`, or leave that cell out with `only`") %
                         (feature.name, " or ".join(["'%s'" % name for name in others])),
    )
