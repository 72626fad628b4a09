load("//core/op_sets:features.bzl", "OP_SETS_MATRIX")

OP_SETS_MATRIX.cc_test(
    name = "op_sets_test",
    size = "small",
    srcs = ["op_sets_test.cc"],
    deps = [
        "//config:onednn_test_main",
        "//core/op_sets",
        "//core/ops/standard",
        "//tests/support",
    ],
)
