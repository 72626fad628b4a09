load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "tensor",
    hdrs = [
        "dtype.h",
        "tensor.h",
        "tensor_spec.h",
    ],
    implementation_deps = [":internal"],
    visibility = ["//visibility:public"],
    deps = ["//third_party:abseil"],
)

cc_library(
    name = "internal",
    srcs = [
        "boxed.cc",
        "dtype.cc",
        "layout.cc",
        "storage.cc",
        "tensor.cc",
        "tensor_spec.cc",
    ],
    hdrs = [
        "boxed.h",
        "dtype.h",
        "dtype_set.h",
        "layout.h",
        "storage.h",
        "tensor.h",
        "tensor_spec.h",
    ],
    implementation_deps = ["//core/cgroup"],
    visibility = ["//:__subpackages__"],
    deps = ["//core/error"],
)
