"""The C++ that derives from a feature's table."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":labels.bzl", "as_option", "internal")
load(":selects.bzl", "by_variant", "feature_macros")
load(":table.bzl", "macro_name")

visibility("//config/...")

# The tag of a library whose files the aspect of macro_check.bzl leaves alone.
UNCHECKED = "no_macro_check"

_PUBLIC = ["//visibility:public"]

_HEADER = """\
// Generated from the table of the {name} feature.
#pragma once

#include "config/{library}.h"

namespace {namespace} {{

// How this binary was built with regard to {name}.
{declaration};

}}  // namespace {namespace}
"""

_CONSTANT = """\
// Generated from the table of the {name} feature.
#include "{stem}_switch.h"

const ::sluice::Switch {constant} = {{"{name}", "{variant}", "{switch}", {built}, {on_by_default}}};
"""

_ACCESSOR = """\
// Generated from the table of the {name} feature.
#include "{stem}.h"

#include <array>

const ::sluice::Feature& {accessor}() {{
  static constexpr std::array<std::string_view, {macro_count}> kMacros = {{{macros}}};
  static constexpr ::sluice::Feature kFeature = {{
      .name = "{name}",
      .variant = "{variant}",
      .macros = kMacros,
      .switch_variable = "{switch}",
      .built = {built},
      .on_by_default = {on_by_default},
  }};
  return kFeature;
}}
"""

_TEST_MAIN = """\
// Generated from the table of the {name} feature.
#include "config/matrix_main.h"
#include "{stem}.h"

int main(int argc, char** argv) {{ return ::sluice::RunMatrixTests({accessor}(), argc, argv); }}
"""

_CONTRADICTION = """\
#if {condition}
#error "{macro} {problem} variant '{variant}'. Do not set it by hand: choose a variant with {option}."
#endif
"""

def _stem(feature):
    return "/".join([part for part in [feature.flag.package, feature.name] if part])

def _header(feature, library, qualified_name, declaration):
    namespace, _, name = qualified_name.rpartition("::")
    return _HEADER.format(name = feature.name, library = library, namespace = namespace, declaration = declaration % name)

def _source(feature, template):
    def text(variant):
        row = feature.variants[variant]
        return template.format(
            name = feature.name,
            stem = _stem(feature),
            accessor = feature.accessor,
            constant = feature.constant,
            variant = variant,
            macro_count = len(row.macros),
            macros = ", ".join([json.encode(macro) for macro in row.macros]),
            switch = feature.switch or "",
            built = json.encode(row.built),
            on_by_default = json.encode(row.default == "on"),
        )

    return by_variant(feature, text)

def _contradictions(feature, variant):
    """Returns a header that fails to compile unless the macros are exactly the variant's."""
    own = {macro_name(macro): macro.partition("=")[2] for macro in feature.variants[variant].macros}
    text = ""
    for macro in {macro_name(macro): None for macro in feature.macros}:
        if macro in own:
            problems = {"!defined(%s)" % macro: "is undefined, but belongs to"}
            if own[macro].isdigit():  # The preprocessor can compare nothing else.
                problems["defined({0}) && {0} != {1}".format(macro, own[macro])] = "is not %s, as it is in" % own[macro]
        else:
            problems = {"defined(%s)" % macro: "is defined, which contradicts"}
        for condition, problem in problems.items():
            text += _CONTRADICTION.format(condition = condition, macro = macro, problem = problem, variant = variant, option = as_option(feature.flag))
    return text

def _text_file_impl(ctx):
    ctx.actions.write(ctx.outputs.out, ctx.attr.text)

_text_file = rule(
    implementation = _text_file_impl,
    attrs = {"out": attr.output(mandatory = True), "text": attr.string()},
)

def library_with_macros(name, feature, copts = [], local_defines = [], implementation_deps = [], **kwargs):
    cc_library(
        name = name,
        copts = copts + ["-include", _stem(feature) + "_macro_check.h"],
        local_defines = local_defines + feature_macros(feature),
        implementation_deps = implementation_deps + [internal(feature, "_macro_check")],
        **kwargs
    )

# buildifier: disable=unnamed-macro
def declare_cc(feature):
    """Declares the libraries that the table asks for, in the current package.

    Args:
      feature: the table.
    """

    def generate(suffix, text):
        file = feature.name + suffix
        _text_file(name = "write_" + file, out = file, text = text)
        return [file]

    cc_library(
        name = internal(feature, "_macro_check").name,
        hdrs = generate("_macro_check.h", by_variant(feature, lambda name: _contradictions(feature, name))),
        tags = [UNCHECKED],
        visibility = _PUBLIC,
    )
    native.alias(name = feature.name + "_macro_check", actual = internal(feature, "_macro_check"), visibility = _PUBLIC)
    if feature.constant:
        library_with_macros(
            feature.name + "_switch",
            feature,
            srcs = generate("_switch.cc", _source(feature, _CONSTANT)),
            hdrs = generate("_switch.h", _header(feature, "switch", feature.constant, "extern const ::sluice::Switch %s")),
            deps = [Label("//config:switch")],
            visibility = _PUBLIC,
        )

    # These are manual, so that a project which does not use them needs none of the pinned libraries.
    if feature.accessor:
        library_with_macros(
            feature.name,
            feature,
            srcs = generate(".cc", _source(feature, _ACCESSOR)),
            hdrs = generate(".h", _header(feature, "feature", feature.accessor, "const ::sluice::Feature& %s()")),
            deps = [Label("//config:feature")],
            tags = ["manual"],
            visibility = _PUBLIC,
        )
        cc_library(
            name = feature.name + "_test_main",
            testonly = True,
            srcs = generate("_test_main.cc", _TEST_MAIN.format(name = feature.name, stem = _stem(feature), accessor = feature.accessor)),
            deps = [feature.name, Label("//config:matrix_main")],
            tags = ["manual"],
            visibility = _PUBLIC,
        )
