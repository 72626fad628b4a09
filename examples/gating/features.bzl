"""This project's features, and the matrix that its tests run in."""

load("@sluice//config:feature.bzl", "feature", "one_of", "variant")
load("@sluice//config:macro_check.bzl", "macro_check")
load("@sluice//config:matrix.bzl", "matrix")

# How sums are kept. It is chosen at build time only, so it has no switch.
PRECISION = feature(
    name = "precision",
    flag = Label("//:precision"),
    variants = {
        "double": variant(macros = ["APP_SUM_BITS=64"]),
        "single": variant(macros = ["APP_SUM_BITS=32"]),
    },
)

# A check of every result, which release builds leave out.
AUDIT = feature(
    name = "audit",
    flag = Label("//:edition"),
    switch = "APP_AUDIT",
    constant = "app::kAudit",
    variants = {
        "field": variant(default = "off"),
        "lab": variant(macros = ["APP_STRICT"], default = "on", needs = [one_of(PRECISION, ["double"])]),
        "release": variant(default = "absent"),
    },
)

MATRIX, _matrix_rule = matrix([AUDIT, PRECISION])

check_macros = macro_check([AUDIT, PRECISION])
