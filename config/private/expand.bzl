"""Expands `args` and `env` as Bazel does for a test, which no Starlark function does whole."""

visibility("//config/...")

def _one_path(ctx, function, label, targets):
    """Like $(rootpath), which means the executable when a program has several files."""
    paths = ctx.expand_location("$(%ss %s)" % (function, label), targets).split(" ")
    programs = [target[DefaultInfo].files_to_run for target in targets if len(target[DefaultInfo].files.to_list()) > 1]
    endings = [program.executable.short_path.removeprefix("../") for program in programs if program and program.executable]
    executables = [path for path in paths if [ending for ending in endings if path.endswith(ending)]]
    if len(paths) > 1 and len(executables) == 1:
        return executables[0]
    return ctx.expand_location("$(%s %s)" % (function, label), targets)

def _locations(ctx, text, targets):
    pieces = text.split("$(")
    result = pieces[0]
    for piece in pieces[1:]:
        call, parenthesis, rest = piece.partition(")")
        function, _, label = call.partition(" ")

        # A test runs among its runfiles, so that is where its $(location) points.
        function = {"location": "rootpath", "locations": "rootpaths"}.get(function, function)
        if parenthesis and function in ["execpath", "rlocationpath", "rootpath"]:
            result += _one_path(ctx, function, label, targets) + rest
        elif parenthesis and function in ["execpaths", "rlocationpaths", "rootpaths"]:
            result += ctx.expand_location("$(%s %s)" % (function, label), targets) + rest
        else:
            result += "$(" + piece
    return result

def _named_targets(attributes):
    values = [getattr(attributes, name, []) for name in ["data", "srcs", "deps"]]
    items = [item for value in values for item in (value if type(value) in ["list", "dict"] else [value])]
    return {item: None for item in items if type(item) == "Target"}.keys()

def expand_locations(ctx, attributes, text):
    """Expands $(rootpath) and its kin, for the files in the `attributes` of a target."""
    targets = _named_targets(attributes)
    return "$$".join([_locations(ctx, piece, targets) for piece in text.split("$$")])

def expand(ctx, attributes, text):
    """Expands Make variables too."""
    variables = {
        name: value
        for toolchain in getattr(attributes, "toolchains", [])
        for name, value in toolchain[platform_common.TemplateVariableInfo].variables.items()
    }
    return ctx.expand_make_variables("args or env", expand_locations(ctx, attributes, text), variables)

def expand_arguments(ctx, attributes, arguments):
    return [word for argument in arguments for word in ctx.tokenize(expand(ctx, attributes, argument))]

def shell_quoted(text):
    return "'%s'" % text.replace("'", "'\\''")
