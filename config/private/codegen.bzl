"""The C++ that derives from a feature's table."""

visibility("//config/...")

_HEADER = """\
// Generated from the table of the {name} feature.
#pragma once

#include "config/feature.h"

namespace {namespace} {{

// How this binary was built with regard to {name}.
const ::sluice::Feature& {function}();

}}  // namespace {namespace}
"""

_SOURCE = """\
// Generated from the table of the {name} feature.
#include "{header}"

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
#include "{header}"

int main(int argc, char** argv) {{ return ::sluice::RunMatrixTests({accessor}(), argc, argv); }}
"""

_MACRO_CHECK = """\
#{directive} {macro}
#error "{macro} {problem} variant '{variant}'. Do not set it by hand: choose a variant with --{flag}."
#endif
"""

def include_path(feature, suffix):
    return "/".join([part for part in [feature.flag.package, feature.name + suffix] if part])

def header(feature):
    namespace, _, function = feature.accessor.rpartition("::")
    return _HEADER.format(name = feature.name, namespace = namespace, function = function)

def source(feature, variant):
    row = feature.variants[variant]
    return _SOURCE.format(
        name = feature.name,
        header = include_path(feature, ".h"),
        accessor = feature.accessor,
        variant = variant,
        macro_count = len(row.macros),
        macros = ", ".join(['"%s"' % macro for macro in row.macros]),
        switch = feature.switch,
        built = "true" if row.built else "false",
        on_by_default = "true" if row.default == "on" else "false",
    )

def macro_check(feature, variant):
    """Returns a header that fails to compile unless the macros are exactly the variant's."""
    own = feature.variants[variant].macros
    return "".join([
        _MACRO_CHECK.format(
            directive = "ifndef" if macro in own else "ifdef",
            problem = "is undefined, but belongs to" if macro in own else "is defined, which contradicts",
            macro = macro,
            variant = variant,
            flag = "//%s:%s" % (feature.flag.package, feature.flag.name),
        )
        for macro in feature.macros
    ])

def test_main(feature):
    return _TEST_MAIN.format(
        name = feature.name,
        header = include_path(feature, ".h"),
        accessor = feature.accessor,
    )

def _text_file_impl(ctx):
    ctx.actions.write(ctx.outputs.out, ctx.attr.text)

text_file = rule(
    implementation = _text_file_impl,
    attrs = {"out": attr.output(mandatory = True), "text": attr.string()},
)
