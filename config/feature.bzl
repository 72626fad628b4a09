"""Declares a feature once, as a table. Flags, selects, macros and the C++ switch derive from it.

    # features.bzl
    FAST_MATH = feature(
        name = "fast_math",
        flag = Label("//:math"),
        switch = "APP_FAST_MATH",
        constant = "app::kFastMath",
        variants = {
            "fast": variant(macros = ["APP_FAST_MATH"], default = "on"),
            "exact": variant(default = "absent"),
        },
    )

    # BUILD
    feature_targets(feature = FAST_MATH)
    gated_library(name = "approximations", feature = FAST_MATH, srcs = ["approximations.cc"])

docs/gating.md walks through it; matrix.bzl has the test rules.
"""

load("//config/private:codegen.bzl", "declare_cc", "library_with_macros")
load(
    "//config/private:selects.bzl",
    _feature_deps = "feature_deps",
    _feature_macros = "feature_macros",
    _if_built = "if_built",
    _if_macro = "if_macro",
    _if_variant = "if_variant",
    _only_in = "only_in",
)
load("//config/private:settings.bzl", "declare_settings")
load("//config/private:table.bzl", "check_feature", _feature = "feature", _one_of = "one_of", _variant = "variant")

feature = _feature
one_of = _one_of
variant = _variant

feature_deps = _feature_deps
feature_macros = _feature_macros
if_built = _if_built
if_macro = _if_macro
if_variant = _if_variant
only_in = _only_in

# buildifier: disable=unnamed-macro
def feature_targets(feature):
    """Declares a feature's flag, settings and C++ libraries. Call it once, in the flag's package.

    Args:
      feature: the table.
    """
    check_feature("feature_targets: feature", feature)
    if native.package_relative_label(feature.flag.name) != feature.flag:
        fail("feature_targets(%s) belongs in the package of %s" % (feature.name, feature.flag))
    declare_settings(feature)
    declare_cc(feature)

def gated_library(name, feature, implementation_deps = [], target_compatible_with = [], fallback = None, **kwargs):
    """A cc_library that exists only where the feature is built.

    Its sources see the variant's macros and dependencies. Its dependents see neither, so they do
    not recompile when the variant changes. Depend on it through if_built(), or give it a fallback.

    Args:
      name: of the library.
      feature: the table that gates it.
      implementation_deps: as in cc_library.
      target_compatible_with: as in cc_library.
      fallback: the library that `name` stands for where the feature is absent.
      **kwargs: passed to cc_library.
    """
    check_feature(name + ": feature", feature)
    if fallback:
        native.alias(
            name = name,
            actual = if_built(feature, name + ".built", fallback),
            **{key: kwargs[key] for key in ["tags", "testonly", "visibility"] if key in kwargs}
        )
    library_with_macros(
        name + ".built" if fallback else name,
        feature,
        implementation_deps = implementation_deps + feature_deps(feature),
        target_compatible_with = target_compatible_with + only_in(feature),
        **kwargs
    )
