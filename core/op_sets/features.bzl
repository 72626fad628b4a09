"""The sets of ops that a build can leave out, as features."""

load("//config:feature.bzl", "feature", "variant")
load("//config:matrix.bzl", "matrix")
load("//config:onednn.bzl", "ONEDNN")

VENDOR_OPS = feature(
    name = "vendor",
    flag = Label("//core/op_sets:vendor_ops"),
    variants = {
        "vendor": variant(),
        "no_vendor": variant(default = "absent"),
    },
)

CLASSICAL_OPS = feature(
    name = "classical",
    flag = Label("//core/op_sets:classical_ops"),
    variants = {
        "classical": variant(),
        "no_classical": variant(default = "absent"),
    },
)

# No source tests a macro of theirs, so each build costs a link.
OP_SETS_MATRIX, _op_sets_build = matrix([ONEDNN, VENDOR_OPS, CLASSICAL_OPS], pairwise = True)
