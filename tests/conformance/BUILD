load("//tests/support:matrix.bzl", "runtime_test")
load(":generated.bzl", "generated_cases")

generated_cases(
    name = "generated",
    testonly = True,
    srcs = glob(["generator/*.py"]),
    files = [
        "light.cases",
        "node.cases",
        "precisions.cases",
        "pytorch-converted.cases",
        "pytorch-operator.cases",
        "schemas.txt",
        "shapes.cases",
    ],
)

runtime_test(
    name = "backend_test",
    srcs = ["backend_test.cc"],
    data = [
        "unsupported.txt",
        ":generated",
    ],
    deps = [
        "//core/formats:onnx",
        "//core/ops/standard",
        "//core/passes",
        "//tests/support",
    ],
)

runtime_test(
    name = "graphs_test",
    srcs = [
        "backends_test.cc",
        "cases_test.cc",
        "compact_weights_test.cc",
        "custom_ops_test.cc",
        "fast_products_test.cc",
        "planning_test.cc",
        "precision_test.cc",
        "products_test.cc",
        "quantized_test.cc",
        "random_graphs_test.cc",
        "random_quantized_test.cc",
        "rates_test.cc",
        "reference.h",
        "reported_cases_test.cc",
    ],
    deps = [
        "//core/backend",
        "//core/ops/standard",
        "//kernels/onednn:tests",
        "//tests/support",
    ],
)

runtime_test(
    name = "sequences_test",
    srcs = [
        "attention_test.cc",
        "blocks_test.cc",
        "recurrent_test.cc",
        "reference.h",
        "serving_test.cc",
    ],
    deps = ["//tests/support"],
)

runtime_test(
    name = "allocation_test",
    size = "small",
    srcs = ["allocation_test.cc"],
    only = ["mkl_threadpool.off"],
    deps = ["//tests/support"],
)
