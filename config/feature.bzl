"""Declares a feature once, as a table. Flags, selects, macros and the C++ switch derive from it.

    # fast_math.bzl
    FAST_MATH = feature(
        name = "fast_math",
        flag = Label("//:math"),
        switch = "APP_FAST_MATH",
        accessor = "app::FastMathFeature",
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

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//config/private:codegen.bzl", "header", "include_path", "macro_check", "source", "test_main", "text_file")
load("//config/private:flag.bzl", "choice_flag")
load("//config/private:labels.bzl", "INCOMPATIBLE", "derived", "flag_is", "variant_is")
load("//config/private:resolve.bzl", "resolved_variant")

def variant(*, default, macros = [], deps = [], requires = []):
    """One row of a feature's table.

    Args:
      default: "on" or "off", the switch's state when nobody sets it; or "absent" when this
        variant leaves the feature out.
      macros: defined in gated libraries, and nowhere else.
      deps: Labels that gated libraries get as implementation_deps.
      requires: Labels of the constraint values that the target platform must have.

    Returns:
      A value for the `variants` of feature().
    """
    if default not in ["on", "off", "absent"]:
        fail("variant(default = %r): expected \"on\", \"off\" or \"absent\"" % default)
    return struct(default = default, built = default != "absent", macros = macros, deps = deps, requires = requires)

def feature(*, name, flag, switch, accessor, variants, auto = None):
    """A feature's table.

    Args:
      name: an identifier. The C++ side is the library NAME, with the header NAME.h.
      flag: the Label of the flag that chooses a variant.
      switch: the environment variable that turns the feature on or off at run time.
      accessor: the qualified name of the generated C++ function that returns its sluice::Feature.
      variants: a dict from each variant's name to its variant().
      auto: the variants that the flag's default tries, in order; all of them when omitted.

    Returns:
      The value that the other rules take as `feature`.
    """
    if type(flag) != "Label":
        fail("feature %s: write flag = Label(%r), so that it resolves from any repository" % (name, flag))
    if flag.name == name:
        fail("feature %s: the flag needs another name, because the C++ library takes this one" % name)
    if "::" not in accessor:
        fail("feature %s: the accessor %r needs a namespace" % (name, accessor))
    if not variants or "auto" in variants:
        fail("feature %s: expected at least one variant, and none named 'auto'" % name)
    table = struct(
        name = name,
        flag = flag,
        switch = switch,
        accessor = accessor,
        variants = variants,
        auto = auto or variants.keys(),
        macros = {macro: None for row in variants.values() for macro in row.macros}.keys(),
    )
    _check_known("variant", table.auto, table.variants, table)
    return table

def if_variant(feature, variants, then, otherwise = []):
    """Selects `then` in the named variants."""
    _check_known("variant", variants, feature.variants, feature)
    return _by_variant(feature, lambda name: then if name in variants else otherwise)

def if_macro(feature, macro, then, otherwise = []):
    """Selects `then` in the variants that define `macro`."""
    _check_known("macro", [macro], feature.macros, feature)
    return _by_variant(feature, lambda name: then if macro in feature.variants[name].macros else otherwise)

def if_built(feature, then, otherwise = []):
    """Selects `then` in the variants that have the feature, whether or not it is on by default."""
    return _by_variant(feature, lambda name: then if feature.variants[name].built else otherwise)

def feature_deps(feature):
    """Selects the variant's dependencies."""
    return _by_variant(feature, lambda name: feature.variants[name].deps)

def gated_library(name, feature, implementation_deps = [], target_compatible_with = [], **kwargs):
    """A cc_library that exists only where the feature is built.

    Its sources see the variant's macros and dependencies. Its dependents see neither, so they do
    not recompile when the variant changes. Depend on it through if_built().

    Args:
      name: of the library.
      feature: the table that gates it.
      implementation_deps: as in cc_library.
      target_compatible_with: as in cc_library.
      **kwargs: passed to cc_library.
    """
    _library_with_macros(
        name,
        feature,
        implementation_deps = implementation_deps + feature_deps(feature),
        target_compatible_with = target_compatible_with + if_built(feature, [], INCOMPATIBLE),
        **kwargs
    )

# buildifier: disable=unnamed-macro
def feature_targets(feature):
    """Declares a feature's flag, settings and C++ library. Call it once, in the flag's package.

    Args:
      feature: the table.
    """
    if native.package_relative_label(feature.flag.name) != feature.flag:
        fail("feature_targets(%s) belongs in the package of %s" % (feature.name, feature.flag))
    _declare_settings(feature)
    _declare_cc(feature)

_PUBLIC = ["//visibility:public"]

def _declare_settings(feature):
    names = feature.variants.keys()
    choice_flag(
        name = feature.flag.name,
        build_setting_default = "auto",
        choices = ["auto"] + names,
        visibility = _PUBLIC,
    )
    resolved_variant(
        name = feature.name + "_resolved",
        flag = feature.flag,
        variants = names,
        auto = feature.auto,
        required_by = {
            constraint: " ".join([name for name in names if constraint in feature.variants[name].requires])
            for row in feature.variants.values()
            for constraint in row.requires
        },
    )
    for name in names:
        native.config_setting(
            name = variant_is(feature, name).name,
            flag_values = {derived(feature, "_resolved"): name},
            visibility = _PUBLIC,
        )
    for value in ["auto"] + names:
        native.config_setting(
            name = flag_is(feature, value).name,
            flag_values = {feature.flag: value},
            visibility = _PUBLIC,
        )

def _declare_cc(feature):
    def generate(suffix, text):
        file = feature.name + suffix
        text_file(name = "write_" + file, out = file, text = text)
        return [file]

    cc_library(
        name = feature.name + "_macro_check",
        hdrs = generate("_macro_check.h", _by_variant(feature, lambda name: macro_check(feature, name))),
        visibility = _PUBLIC,
    )
    _library_with_macros(
        feature.name,
        feature,
        srcs = generate(".cc", _by_variant(feature, lambda name: source(feature, name))),
        hdrs = generate(".h", header(feature)),
        deps = [Label("//config:feature")],
        visibility = _PUBLIC,
    )
    cc_library(
        name = feature.name + "_test_main",
        testonly = True,
        srcs = generate("_test_main.cc", test_main(feature)),
        deps = [feature.name, Label("//config:matrix_main")],
        visibility = _PUBLIC,
    )

def _library_with_macros(name, feature, copts = [], local_defines = [], implementation_deps = [], **kwargs):
    cc_library(
        name = name,
        copts = copts + ["-include", include_path(feature, "_macro_check.h")],
        local_defines = local_defines + _by_variant(feature, lambda name: feature.variants[name].macros),
        implementation_deps = implementation_deps + [derived(feature, "_macro_check")],
        **kwargs
    )

def _by_variant(feature, value_of):
    return select({variant_is(feature, name): value_of(name) for name in feature.variants})

def _check_known(kind, names, known, feature):
    for name in names:
        if name not in known:
            fail("feature %s has no %s '%s': expected one of %s" % (feature.name, kind, name, ", ".join(list(known))))
