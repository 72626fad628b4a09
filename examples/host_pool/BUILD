load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//config:onednn.bzl", "ONEDNN_MATRIX")

cc_binary(
    name = "host_pool",
    srcs = ["main.cc"],
    data = ["//examples/digits"],
    deps = [
        "//core/formats:tensor_files",
        "//core/session",
        "//third_party:eigen",
    ],
)

# In mkl the threads belong to OpenMP.
ONEDNN_MATRIX.test(
    name = "host_pool_test",
    size = "small",
    binary = ":host_pool",
    only = [
        "stock",
        "mkl_threadpool",
        "no_onednn",
    ],
)
