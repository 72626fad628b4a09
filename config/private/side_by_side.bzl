"""Builds one target in every build of a matrix, into a folder for each."""

load(":build.bzl", "flags_of")
load(":plan.bzl", "cells_in_only")

visibility("//config/...")

def _paths(files):
    """The files' paths in their packages, or their whole paths if two of those are the same."""
    whole = {file: file.short_path.replace("../", "external/") for file in files}
    short = {file: whole[file].removeprefix(file.owner.workspace_root + "/").removeprefix(file.owner.package + "/") for file in files}
    return short if len({path: None for path in short.values()}) == len(files) else whole

def _folders_impl(ctx):
    links = []
    for folder, build in zip(ctx.attr.folders, ctx.attr.builds):
        for file, path in _paths(build[DefaultInfo].files.to_list()).items():
            declare = ctx.actions.declare_directory if file.is_directory else ctx.actions.declare_file
            links.append(declare("/".join([ctx.label.name, folder, path])))
            ctx.actions.symlink(output = links[-1], target_file = file)
    return [DefaultInfo(files = depset(links), runfiles = ctx.runfiles(links))]

_folders = rule(
    implementation = _folders_impl,
    attrs = {"builds": attr.label_list(), "folders": attr.string_list()},
)

def declare_side_by_side(name, matrix, target, only = None, **kwargs):
    """Declares the target that matrix() describes as side_by_side.

    Args:
      name: of the target, and of the folder of folders.
      matrix: a struct of its `plan` and the `rule` for its builds.
      target: what to build.
      only: as in matrix().
      **kwargs: common attributes.
    """
    helper = dict(testonly = kwargs.get("testonly"), tags = ["manual"], visibility = ["//visibility:private"])
    chosen = cells_in_only(name, matrix.plan, only)
    builds = {}
    for build in matrix.plan.builds:
        if not any([cell.name in chosen for cell in build.cells]):
            continue
        built = "%s.built_as.%s" % (name, build.name)
        flags = flags_of(matrix.plan, build)
        matrix.rule(name = built, target = target, flags = flags, strict = True, target_compatible_with = build.requires, **helper)

        # A build that the platform cannot have gives no files, rather than put the others out too.
        for constraint in build.requires:
            actual = select({constraint: built, "//conditions:default": Label("//config/private:nothing")})
            built += ".if_possible"
            native.alias(name = built, actual = actual, **helper)
        builds[build.name] = built
    _folders(name = name, builds = builds.values(), folders = builds.keys(), **kwargs)
