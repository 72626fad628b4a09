"""The features that the tests share."""

load("@sluice//config:feature.bzl", "feature", "variant")
load("@sluice//config:macro_check.bzl", "macro_check")
load("@sluice//config:matrix.bzl", "matrix")

AUDIT = feature(
    name = "audit",
    flag = Label("//:edition"),
    switch = "APP_AUDIT",
    constant = "app::kAudit",
    variants = {
        "lab": variant(macros = ["APP_STRICT"], default = "on"),
        "release": variant(default = "absent"),
    },
)

SIMD = feature(
    name = "simd",
    flag = Label("//:simd"),
    variants = {
        "narrow": variant(macros = ["LEVEL=1"]),
        "wide": variant(macros = ["LEVEL=2"]),
    },
)

AUDITS, _audits = matrix([AUDIT])
SIMDS, _simds = matrix([SIMD])
BOTH, _both = matrix([AUDIT, SIMD])

check_macros = macro_check([AUDIT, SIMD])
