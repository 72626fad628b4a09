"""This project's own feature: a check of every result for NaN, which release builds leave out."""

load("@gates//config:feature.bzl", "feature", "variant")

AUDIT = feature(
    name = "audit",
    flag = Label("//:edition"),
    switch = "APP_AUDIT",
    accessor = "app::AuditFeature",
    variants = {
        "field": variant(macros = ["APP_WITH_AUDIT"], default = "off"),
        "lab": variant(macros = ["APP_WITH_AUDIT", "APP_STRICT"], default = "on"),
        "release": variant(default = "absent"),
    },
)
