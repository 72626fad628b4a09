"""A program that prints a matrix, as tables or as JSON."""

load(":expand.bzl", "shell_quoted")
load(":labels.bzl", "as_option")

visibility("//config/...")

_SCRIPT = """\
#!/bin/sh
case "$*" in
  "") printf '%s\\n' {tables} ;;
  --json) printf '%s\\n' {json} ;;
  *) echo "unknown arguments '$*': expected none, or --json" >&2; exit 2 ;;
esac
"""

def _flags(plan, build):
    return " ".join(["%s=%s" % (as_option(plan.features[name].flag), variant) for name, variant in build.variants.items()])

def _as_json(plan):
    return json.encode({
        "builds": [
            {"cells": [cell.name for cell in build.cells], "flags": _flags(plan, build), "name": build.name, "variants": build.variants}
            for build in plan.builds
        ],
        "features": [
            {
                "auto": feature.auto,
                "flag": as_option(feature.flag),
                "name": feature.name,
                "switch": feature.switch,
                "variants": [
                    {
                        "default": row.default,
                        "macros": row.macros,
                        "name": name,
                        "needs": [{"feature": need.feature.name, "variants": need.variants} for need in row.needs],
                        "requires": [str(constraint) for constraint in row.requires],
                    }
                    for name, row in feature.variants.items()
                ],
            }
            for feature in plan.features.values()
        ],
        "version": 1,
    })

def _aligned(rows):
    widths = [max([len(text) for text in column]) for column in zip(*rows)]
    return "\n".join(["  ".join([text + " " * (width - len(text)) for text, width in zip(row, widths)]).rstrip() for row in rows])

def _as_tables(plan):
    variants = [["FEATURE", "FLAG", "SWITCH", "VARIANT", "DEFAULT", "MACROS", "NEEDS"]]
    for feature in plan.features.values():
        lead = [feature.name, as_option(feature.flag), feature.switch or "none"]
        for name, row in feature.variants.items():
            needs = ["%s=%s" % (need.feature.name, "|".join(need.variants)) for need in row.needs]
            needs += [str(constraint).rpartition("//")[2] for constraint in row.requires]
            variants.append(lead + [name, row.default, " ".join(row.macros), " ".join(needs)])
            lead = ["", "", ""]
    builds = [["BUILD", "CELLS"]] + [[build.name, " ".join([cell.name for cell in build.cells])] for build in plan.builds]
    return _aligned(variants) + "\n\n" + _aligned(builds)

def _script_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, ctx.attr.text, is_executable = True)
    return [DefaultInfo(executable = script)]

_script = rule(implementation = _script_impl, executable = True, attrs = {"text": attr.string()})

def declare_description(name, plan, **kwargs):
    _script(name = name, text = _SCRIPT.format(tables = shell_quoted(_as_tables(plan)), json = shell_quoted(_as_json(plan))), **kwargs)
