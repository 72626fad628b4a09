"""Compiles Java with the pinned JDK. Bazel's own rules would download their tools."""

visibility("//...")

_OLDEST_JAVA = "11"

def _java_classes_impl(ctx):
    classes = ctx.actions.declare_directory(ctx.label.name)
    arguments = ctx.actions.args()
    arguments.add_all(["-J-XX:TieredStopAtLevel=1", "-J-XX:-UsePerfData"])  # It is a short job.
    arguments.add_all(["--release", _OLDEST_JAVA, "-encoding", "UTF-8", "-g", "-parameters"])
    arguments.add_all(["-Xlint:all", "-Xdoclint:all,-missing", "-Werror"])
    arguments.add_joined("-classpath", ctx.files.deps, join_with = ":", expand_directories = False)
    arguments.add("-d", classes.path)
    arguments.add_all(ctx.files.srcs)
    ctx.actions.run(
        executable = ctx.executable._javac,
        arguments = [arguments],
        inputs = ctx.files.srcs + ctx.files.deps,
        outputs = [classes],
        mnemonic = "Javac",
        progress_message = "Compiling %{label}",
    )
    return [DefaultInfo(files = depset([classes]), runfiles = ctx.runfiles([classes]))]

java_classes = rule(
    implementation = _java_classes_impl,
    doc = "Makes a folder of class files. A warning is an error.",
    attrs = {
        "deps": attr.label_list(doc = "Other java_classes."),
        "srcs": attr.label_list(allow_files = [".java"]),
        "_javac": attr.label(default = "@sluice_jdk//:javac_launcher", executable = True, cfg = "exec"),
    },
)
