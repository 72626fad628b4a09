load("@sluice//config:feature.bzl", "feature_targets", "if_built", "if_variant")
load(":features.bzl", "AUDIT", "SIMD")
load(":rules.bzl", "sh_binary", "text")

package(default_visibility = ["//visibility:public"])

exports_files(["show.sh"])

feature_targets(feature = AUDIT)

feature_targets(feature = SIMD)

sh_binary(
    name = "show",
    srcs = ["show.sh"],
)

# The variants, as the framework's selects see them.
text(
    name = "variants",
    words = if_built(
        AUDIT,
        ["lab"],
        ["release"],
    ) + if_variant(
        SIMD,
        ["wide"],
        ["wide"],
        ["narrow"],
    ),
)

config_setting(
    name = "flag_says_release",
    flag_values = {":edition": "release"},
)

# The edition, as the project's own select sees it.
text(
    name = "own_select",
    words = select({
        ":flag_says_release": ["release"],
        "//conditions:default": ["lab"],
    }),
)

platform(
    name = "arm",
    constraint_values = ["@platforms//cpu:aarch64"],
)
