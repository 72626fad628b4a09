load(":flag.bzl", "choice_flag")

# "FLAG=VARIANT" while a matrix cell builds its test; empty otherwise.
choice_flag(
    name = "cell",
    build_setting_default = "",
    visibility = ["//visibility:public"],
)
