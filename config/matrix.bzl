"""Runs a test, written once, in every cell of a feature's matrix.

A cell is a variant with the switch on or off, or a variant that lacks the feature. A test named
`conv_test` becomes the targets `conv_test.mkl.on`, `conv_test.mkl.off`, `conv_test.no_onednn` and
so on, and a suite `conv_test` of them all. When the feature's flag names a variant, the cells of
the others show as SKIPPED.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//config/private:cell.bzl", "cell_test")
load("//config/private:labels.bzl", "INCOMPATIBLE", "derived", "flag_is")

_TEST_ATTRIBUTES = [
    "args",
    "data",
    "env",
    "env_inherit",
    "flaky",
    "local",
    "only",
    "shard_count",
    "size",
    "tags",
    "target_compatible_with",
    "timeout",
    "visibility",
]

def matrix_test(name, feature, deps = [], **kwargs):
    """A GoogleTest program in every cell. It brings a main() that checks the cell it is in.

    Args:
      name: of the suite.
      feature: the table whose matrix it runs in.
      deps: as in cc_test, without a main().
      **kwargs: the attributes of cc_test, and `only` as in matrix_binary_test.
    """
    test_attributes = {key: kwargs.pop(key) for key in _TEST_ATTRIBUTES if key in kwargs}
    cc_binary(
        name = name + ".binary",
        testonly = True,
        tags = ["manual"],
        deps = deps + [derived(feature, "_test_main")],
        **kwargs
    )
    matrix_binary_test(name, feature, binary = name + ".binary", **test_attributes)

def matrix_binary_test(name, feature, binary, only = None, env = {}, tags = [], target_compatible_with = [], **kwargs):
    """Any executable as a test in every cell. It and its data are built as the cell's variant.

    The test finds its claim in SLUICE_CELL_VARIANT and SLUICE_CELL_SWITCH ("on" or "off").

    Args:
      name: of the suite.
      feature: the table whose matrix it runs in.
      binary: the executable.
      only: where the test applies, as variants ("mkl"), switch states ("on") or cells ("mkl.on").
        The other cells show as SKIPPED.
      env: more environment variables.
      tags: given to the suite and to each cell.
      target_compatible_with: constraints on each cell.
      **kwargs: common test attributes, such as size and data.
    """
    if feature.switch in env:
        fail("%s: each cell sets %s itself; use `only` to choose cells" % (name, feature.switch))
    cells = _cells(feature)
    known = {alias: None for cell in cells for alias in cell.aliases}.keys()
    if only != None and (not only or [alias for alias in only if alias not in known]):
        fail("%s: only = %r, but expected some of %s" % (name, only, ", ".join(known)))

    for cell in cells:
        applies = only == None or any([alias in only for alias in cell.aliases])
        cell_test(
            name = name + "." + cell.name,
            binary = binary,
            flag = str(feature.flag),
            variant = cell.variant,
            env = env | {
                feature.switch: cell.setting,
                "SLUICE_CELL_SWITCH": cell.state,
                "SLUICE_CELL_VARIANT": cell.variant,
            },
            tags = tags,
            target_compatible_with = target_compatible_with + (_constraints(feature, cell) if applies else INCOMPATIBLE),
            **kwargs
        )
    native.test_suite(
        name = name,
        tags = tags,
        tests = [name + "." + cell.name for cell in cells],
        visibility = kwargs.get("visibility"),
    )

def _cells(feature):
    def cell(name, variant, state, setting):
        return struct(name = name, variant = variant, state = state, setting = setting, aliases = [name, variant, state])

    cells = []
    for variant, row in feature.variants.items():
        if row.built:
            cells += [cell(variant + "." + state, variant, state, setting = state) for state in ["on", "off"]]
        else:
            cells.append(cell(variant, variant, "off", setting = ""))
    return cells

def _constraints(feature, cell):
    requires = feature.variants[cell.variant].requires
    return select({
        flag_is(feature, "auto"): requires,
        flag_is(feature, cell.variant): requires,
        "//conditions:default": INCOMPATIBLE,
    })
