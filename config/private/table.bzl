"""The constructors of a feature's table, which check every field."""

load(":checks.bzl", "check", "check_known", "check_list", "is_identifier", "is_made_of", "is_qualified_name")

visibility("//config/...")

_FeatureInfo = provider("A feature's table.", fields = [
    "accessor",
    "auto",
    "constant",
    "flag",
    "macros",
    "name",
    "reaches_tools",
    "switch",
    "variants",
])
_VariantInfo = provider("A row of a table.", fields = [
    "built",
    "chosen_by_defines",
    "default",
    "deps",
    "macros",
    "needs",
    "requires",
])
_NeedInfo = provider("Some variants of another feature.", fields = ["feature", "variants"])

def macro_name(macro):
    return macro.partition("=")[0]

def check_feature(field, value):
    check(field, value, hasattr(value, "variants") and hasattr(value, "flag"), "the result of feature()")

def _is_word(value):
    return is_made_of(value, "_-.+")

def _is_label(value):
    return type(value) in ["Label", "string"]

def _is_macro(value):
    return type(value) == "string" and is_identifier(macro_name(value))

def variant(*, default = "on", macros = [], deps = [], requires = [], needs = [], chosen_by_defines = []):
    """One row of a feature's table.

    Args:
      default: "on" or "off", the switch's state when nobody sets it; or "absent" when this
        variant leaves the feature out.
      macros: "NAME" or "NAME=VALUE", defined in gated libraries and nowhere else.
      deps: Labels that gated libraries get as implementation_deps.
      requires: Labels of the constraint values that the target platform must have.
      needs: a one_of() for each other feature that this variant depends on.
      chosen_by_defines: names that choose this variant when exactly they are `--define`d as true.

    Returns:
      A value for the `variants` of feature().
    """
    check("variant: default", default, default in ["on", "off", "absent"], '"on", "off" or "absent"')
    check_list("variant: macros", macros, _is_macro, '"NAME" or "NAME=VALUE", without -D')
    check_list("variant: deps", deps, _is_label, "a Label")
    check_list("variant: requires", requires, _is_label, "the Label of a constraint value")
    check_list("variant: needs", needs, lambda need: hasattr(need, "feature"), "one_of(FEATURE, [VARIANT, ...])")
    check_list("variant: chosen_by_defines", chosen_by_defines, _is_word, "the name of a --define, without a value")
    values = {macro_name(macro): macro for macro in macros}
    check("variant: macros", macros, all([macro in values.values() for macro in macros]), "one value for each name")
    return _VariantInfo(
        default = default,
        built = default != "absent",
        macros = list(macros),
        deps = list(deps),
        requires = list(requires),
        needs = list(needs),
        chosen_by_defines = sorted(chosen_by_defines),
    )

def one_of(feature, variants):
    """An entry of a variant's `needs`.

    Args:
      feature: another feature's table.
      variants: those that it has to be among.

    Returns:
      The entry.
    """
    check_feature("one_of: feature", feature)
    check_known("one_of: variants", variants, feature.variants)
    check("one_of: variants", variants, variants, "at least one")
    return _NeedInfo(feature = feature, variants = list(variants))

def feature(*, name, flag, variants, switch = None, constant = None, accessor = None, auto = None, reaches_tools = False):
    """A feature's table.

    Args:
      name: what matrices, messages and the generated targets call it.
      flag: the Label of the flag that chooses a variant.
      variants: a dict from each variant's name to its variant().
      switch: the environment variable that turns the feature on or off at run time, if any.
      constant: the qualified name of a generated sluice::Switch, in the library NAME_switch.
      accessor: the qualified name of a generated function that returns a sluice::Feature, in the
        library NAME. That one needs C++20 and Sluice's pinned Abseil.
      auto: the variants that the flag's default tries, in order; all of them when omitted.
      reaches_tools: whether a tool that runs in the build has to be the same variant as its user.

    Returns:
      The value that the other rules take as `feature`.
    """
    check("feature: name", name, _is_word(name), "letters, digits and _")
    field = "feature %s: " % name
    check(field + "flag", flag, type(flag) == "Label", 'Label("//PACKAGE:NAME"), which resolves from any repository')
    check(field + "flag", flag, flag.name != name or not accessor, "another name, because the C++ library takes this one")
    check(field + "switch", switch, switch == None or _is_word(switch), "the name of an environment variable")
    for key, value in {"accessor": accessor, "constant": constant}.items():
        check(field + key, value, value == None or is_qualified_name(value), "a C++ name with a namespace, such as app::Name")
    check(field + "reaches_tools", reaches_tools, type(reaches_tools) == "bool", "True or False")
    _check_rows(field + "variants", variants, switch)
    check_known(field + "auto", auto or [], variants)
    return _FeatureInfo(
        name = name,
        flag = flag,
        switch = switch,
        reaches_tools = reaches_tools,
        constant = constant,
        accessor = accessor,
        variants = variants,
        auto = list(auto or variants),
        macros = {macro: None for row in variants.values() for macro in row.macros}.keys(),
    )

def _check_rows(field, variants, switch):
    check(field, variants, type(variants) == "dict" and variants, "a dict from at least one name to its variant()")
    for name, row in variants.items():
        check(field.replace(": ", ": a name in "), name, _is_word(name) and name != "auto", 'letters, digits and _, but not "auto"')
        row_field = "%s[%r]" % (field, name)
        check(row_field, row, hasattr(row, "built"), "variant(...)")
        check(row_field + ".default", row.default, switch or row.default != "off", '"on" or "absent", as there is no switch')
        twins = [other for other in variants.values() if getattr(other, "chosen_by_defines", None) == row.chosen_by_defines]
        check(row_field + ".chosen_by_defines", row.chosen_by_defines, len(twins) == 1 or not row.chosen_by_defines, "a set that no other variant has")
