load("@rules_cc//cc:defs.bzl", "cc_library")
load("//config:onednn.bzl", "if_mkl")

cc_library(
    name = "kernels",
    hdrs = ["builtin.h"],
    implementation_deps = [":builtin"] + if_mkl(
        ["//kernels/onednn"],
        ["//kernels/onednn:absent"],
    ),
    visibility = ["//:__subpackages__"],
    deps = ["//core/registry"],
)

# Apart from the select above, so that no variant recompiles it.
cc_library(
    name = "builtin",
    srcs = [
        "builtin.cc",
        "builtin.h",
    ],
    linkstatic = True,
    deps = [
        "//kernels/onednn:register",
        "//kernels/stock",
    ],
)
