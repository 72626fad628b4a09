"""Rules such as an adopter has."""

load(":shell.bzl", _sh_binary = "sh_binary", _sh_test = "sh_test")

sh_binary = _sh_binary
sh_test = _sh_test

def _text_impl(ctx):
    file = ctx.actions.declare_file(ctx.label.name + ".txt")
    ctx.actions.write(file, " ".join(ctx.attr.words) + "\n")
    return [DefaultInfo(files = depset([file]))]

text = rule(implementation = _text_impl, attrs = {"words": attr.string_list()})

_to_lab = transition(implementation = lambda _settings, _attr: {"//:edition": "lab"}, inputs = [], outputs = ["//:edition"])

def _pinned_impl(ctx):
    return [DefaultInfo(files = depset(ctx.files.target))]

pinned_to_lab = rule(implementation = _pinned_impl, attrs = {"target": attr.label(cfg = _to_lab)})
