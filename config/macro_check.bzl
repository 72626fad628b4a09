"""Fails the build where a file tests a feature's macro and would silently get the wrong answer.

    # features.bzl
    check_macros = macro_check([AUDIT, SIMD])

    # .bazelrc
    build --aspects=//:features.bzl%check_macros

That is a file whose target does not get the macro, or a public header, whose users do not.
"""

load("//config/private:checks.bzl", "check")
load("//config/private:codegen.bzl", "UNCHECKED")
load("//config/private:labels.bzl", "macros_marker")
load("//config/private:table.bzl", "check_feature", "macro_name")

_CheckedInfo = provider("What the aspect passes up from a target.", fields = {
    "defines": "The names of the macros that its dependents get.",
    "private_headers": "Those in its `srcs`, which Bazel lets a dependent include all the same.",
    "verdicts": "A file for each target at or below it that passed.",
})

_HEADERS = ["h", "hh", "hpp", "hxx", "inc", "inl"]
_NOT_SOURCE = ["a", "dll", "dylib", "lib", "lo", "o", "obj", "so"]

def _checked(value):
    targets = list(value) if type(value) in ["list", "dict"] else [value]
    return [target[_CheckedInfo] for target in targets if type(target) == "Target" and _CheckedInfo in target]

def _files(ctx, *attributes):
    files = [file for name in attributes for file in getattr(ctx.rule.files, name, [])]
    return [file for file in files if not file.is_directory and file.extension not in _NOT_SOURCE and ".so." not in file.basename]

def _missing(features, defined):
    """Lists MACRO=FEATURE for the macros that a file with those `defined` does not get."""
    return [
        "%s=%s" % (macro_name(macro), feature.name)
        for feature in features
        for macro in feature.macros
        if macros_marker(feature) not in defined and macro_name(macro) not in defined
    ]

def _scan(ctx, features, defines):
    attributes = ctx.rule.attr
    public, private = _files(ctx, "hdrs", "textual_hdrs"), _files(ctx, "srcs")
    if not public and not private:
        return []
    deps = [below for name in ["deps", "implementation_deps"] for below in _checked(getattr(attributes, name, []))]
    borrowed = [file for below in deps for file in below.private_headers if file not in public + private]
    exported = defines.to_list()
    local = getattr(attributes, "local_defines", []) + [word.removeprefix("-D") for word in getattr(attributes, "copts", [])]
    local += [name for below in _checked(getattr(attributes, "implementation_deps", [])) for name in below.defines.to_list()]

    verdict = ctx.actions.declare_file("%s.macros_checked.%d" % (ctx.label.name, hash(str([feature.flag for feature in features]))))
    arguments = ctx.actions.args().add(verdict).add(ctx.file._scanner)
    arguments.add("//%s:%s" % (ctx.label.package, ctx.label.name), format = "target=%s")
    arguments.add(" ".join(_missing(features, exported + [macro_name(macro) for macro in local])), format = "missing_here=%s")
    arguments.add(" ".join(_missing(features, exported)), format = "missing_in_users=%s")
    for role, files in {"borrowed": borrowed, "private": [file for file in private if file not in public], "public": public}.items():
        arguments.add("role=" + role).add_all(files, format_each = "./%s", uniquify = True)
    ctx.actions.run_shell(
        command = 'verdict=$1 && shift && LC_ALL=C awk -f "$@" >&2 && : >"$verdict"',
        arguments = [arguments],
        inputs = public + private + borrowed + [ctx.file._scanner],
        outputs = [verdict],
        mnemonic = "MacroCheck",
        progress_message = "Checking the feature macros of %{label}",
        use_default_shell_env = True,
        execution_requirements = {"supports-path-mapping": "1"},
    )
    return [verdict]

def macro_check(features):
    """Makes the aspect. It looks at the C and C++ targets of the main repository.

    Args:
      features: the tables whose macros it knows.

    Returns:
      An aspect, to assign to a global.
    """
    check("macro_check: features", features, type(features) in ["list", "tuple"], "a list of features")
    for index, feature in enumerate(features):
        check_feature("macro_check: features[%d]" % index, feature)

    def implementation(_target, ctx):
        attributes = ctx.rule.attr
        is_cc = ctx.rule.kind.startswith("cc_") or hasattr(attributes, "local_defines")
        defines = depset(
            [macro_name(macro) for macro in getattr(attributes, "defines", [])] if is_cc else [],
            transitive = [below.defines for below in _checked(getattr(attributes, "deps", []))],
        )
        is_scanned = is_cc and not ctx.label.repo_name and UNCHECKED not in attributes.tags
        verdicts = depset(
            _scan(ctx, features, defines) if is_scanned else [],
            transitive = [below.verdicts for name in dir(attributes) for below in _checked(getattr(attributes, name))],
        )
        headers = [file for file in _files(ctx, "srcs") if file.extension in _HEADERS] if is_scanned else []
        return [
            _CheckedInfo(defines = defines, private_headers = headers, verdicts = verdicts),
            OutputGroupInfo(_validation = verdicts),
        ]

    return aspect(
        implementation = implementation,
        attr_aspects = ["*"],
        attrs = {"_scanner": attr.label(default = Label("//config/private:macro_check.awk"), allow_single_file = True)},
    )
