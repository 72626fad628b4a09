"""Runs the generator of the conformance cases once for all cells."""

_OUTSIDE_CELLS = {"//config/private:strict": [], "//config:variant": "auto"}

# A cell builds its test's data as its own variant, and these files are the same in all.
_leave_cell = transition(implementation = lambda _settings, _attr: _OUTSIDE_CELLS, inputs = [], outputs = _OUTSIDE_CELLS.keys())

def _generated_cases_impl(ctx):
    outs = [ctx.actions.declare_file(ctx.label.name + "/" + name) for name in ctx.attr.files]
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = ["-B", ctx.files.srcs[0].dirname, outs[0].dirname, ctx.file._old_data.path],
        inputs = ctx.files.srcs + [ctx.file._old_data],
        outputs = outs,
        env = {"OPENBLAS_NUM_THREADS": "1"},  # Bazel counts an action as one core.
        mnemonic = "GenerateCases",
        progress_message = "Generating the conformance cases",
    )
    return [DefaultInfo(files = depset(outs))]

generated_cases = rule(
    implementation = _generated_cases_impl,
    cfg = _leave_cell,
    attrs = {
        "files": attr.string_list(doc = "What it writes, in a folder named after the target."),
        "srcs": attr.label_list(allow_files = [".py"], doc = "A folder with a __main__.py."),
        "_old_data": attr.label(default = "@sluice_python//:onnx_test_data_path", allow_single_file = True),
        "_python": attr.label(default = "@sluice_python//:python", allow_single_file = True),
    },
)
