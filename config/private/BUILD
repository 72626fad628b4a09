load(":flag.bzl", "list_setting")

package(default_visibility = ["//visibility:public"])

# labels.bzl says what these two mean.
list_setting(
    name = "strict",
    build_setting_default = [],
    scope = "target",
)

list_setting(
    name = "assumed",
    build_setting_default = [],
    scope = "target",
)

config_setting(
    name = "outside_matrices",
    flag_values = {":strict": ""},
)

constraint_setting(name = "reason")

constraint_value(
    name = "cell_must_be_listed_in_only",
    constraint_setting = ":reason",
)

filegroup(name = "nothing")

exports_files(["macro_check.awk"])
