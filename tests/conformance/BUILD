load("//config:onednn.bzl", "onednn_test")

onednn_test(
    name = "backend_test",
    srcs = ["backend_test.cc"],
    data = [
        "unsupported.txt",
        "@sluice_python//:onnx_test_data_path",
    ],
    deps = [
        "//core/formats:tensor_files",
        "//tests/support",
    ],
)

onednn_test(
    name = "graphs_test",
    srcs = [
        "cases_test.cc",
        "custom_ops_test.cc",
        "fast_products_test.cc",
        "planning_test.cc",
        "products_test.cc",
        "random_graphs_test.cc",
        "reference.h",
    ],
    deps = ["//tests/support"],
)

onednn_test(
    name = "allocation_test",
    size = "small",
    srcs = ["allocation_test.cc"],
    only = ["mkl_threadpool.off"],
    deps = ["//tests/support"],
)
