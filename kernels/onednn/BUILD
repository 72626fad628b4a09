load("@rules_cc//cc:defs.bzl", "cc_library")
load("//config:onednn.bzl", "if_onednn_openmp", "onednn_library")

package(default_visibility = ["//kernels:__pkg__"])

# Also for dependents' own kernels. It needs nothing of the runtime.
onednn_library(
    name = "threads",
    srcs = ["library.cc"] + if_onednn_openmp(
        ["threads_openmp.cc"],
        ["threads_pool.cc"],
    ),
    hdrs = ["threads.h"],
    copts = if_onednn_openmp(["-fopenmp"]),
    implementation_deps = [":invalid_flag"] + if_onednn_openmp(["//core/threading:openmp_width"]),
    visibility = ["//visibility:public"],
    deps = ["//core/threading:team"],
)

cc_library(
    name = "invalid_flag",
    hdrs = ["invalid_flag.h"],
)

cc_library(
    name = "register",
    hdrs = ["register.h"],
    deps = ["//core/registry"],
)

onednn_library(
    name = "onednn",
    srcs = [
        "fused_product.cc",
        "fused_product.h",
        "guarded.cc",
        "kernels.h",
        "primitive.cc",
        "primitive.h",
        "products.cc",
        "register.cc",
        "window.h",
    ],
    deps = [
        ":invalid_flag",
        ":register",
        ":threads",
        "//kernels/stock/compute",
    ],
    alwayslink = True,
)

cc_library(
    name = "absent",
    srcs = ["absent.cc"],
    deps = [":register"],
    alwayslink = True,
)
