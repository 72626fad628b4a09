"""Gathers binaries, and private copies of the libraries that they need, into a relocatable tree."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

visibility("//...")

# A sanitizer's runtime has to be loaded first and under its own name, so it cannot be bundled.
NO_SANITIZERS = select({
    Label("//packaging:asan"): [Label("@platforms//:incompatible")],
    Label("//packaging:tsan"): [Label("@platforms//:incompatible")],
    "//conditions:default": [],
})

def _destinations(folder_by_target):
    return {
        "%s/%s" % (folder, file.basename): file.path
        for target, folder in folder_by_target.items()
        for file in target.files.to_list()
    }

def _bundle_impl(ctx):
    if ctx.attr.archive:
        output = ctx.actions.declare_file(ctx.attr.root + ctx.attr.extension)
    else:
        output = ctx.actions.declare_directory(ctx.attr.root)
    toolchain = find_cpp_toolchain(ctx)
    layout = struct(
        binaries = _destinations(ctx.attr.binaries),
        files = _destinations(ctx.attr.files),
        substitutions = ctx.attr.substitutions,
        libraries = ctx.attr.libraries,
        licenses = ctx.attr.licenses_in,
        compiled_in = ctx.attr.compiled_in,
    )
    ctx.actions.run(
        executable = ctx.executable._python,
        arguments = [
            ctx.file._main.path,
            json.encode(layout),
            output.path,
            toolchain.nm_executable,
            toolchain.strip_executable,
        ],
        inputs = ctx.files.binaries + ctx.files.files + ctx.files._sources,
        outputs = [output],
        mnemonic = "Bundle",
        progress_message = "Bundling %{output}",
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

bundle = rule(
    implementation = _bundle_impl,
    attrs = {
        "archive": attr.bool(doc = "Makes one file in place of the folder ROOT."),
        "binaries": attr.label_keyed_string_dict(doc = "A program or shared library: its folder."),
        "compiled_in": attr.string_list(doc = "Packages that need a licence but have no library."),
        "extension": attr.string(default = ".tar.gz", values = [".jar", ".tar.gz"], doc = "Of an archive."),
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Other files, or trees of them: their folder."),
        "libraries": attr.string(mandatory = True, doc = "The folder for the private libraries."),
        "licenses_in": attr.string(mandatory = True, doc = "The folder for their licences."),
        "root": attr.string(mandatory = True),
        "substitutions": attr.string_dict(doc = "Made in each file NAME.in, which becomes NAME."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_main": attr.label(default = "//packaging:bundle.py", allow_single_file = True),
        "_python": attr.label(default = "@sluice_packaging//:launcher", executable = True, cfg = "exec"),
        "_sources": attr.label(default = "//packaging:bundler"),
    },
    toolchains = use_cpp_toolchain(),
)
