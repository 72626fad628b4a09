load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "passes",
    srcs = [
        "adopt_weights.cc",
        "conversions.cc",
        "conversions.h",
        "fold_batch_norm.cc",
        "fold_constants.cc",
        "followers.cc",
        "followers.h",
        "fuse_attention.cc",
        "fuse_depthwise_blocks.cc",
        "fuse_elementwise.cc",
        "fuse_epilogues.cc",
        "fuse_gelu.cc",
        "fuse_layer_norm.cc",
        "fuse_quantized.cc",
        "fuse_swish.cc",
        "fuser.cc",
        "infer_types.cc",
        "keep_quantized.cc",
        "keep_weights_compact.cc",
        "outline.cc",
        "outline.h",
        "patterns.h",
        "regrouping.cc",
        "regrouping.h",
        "scale_products.cc",
        "scale_products.h",
        "stored_weights.cc",
        "stored_weights.h",
        "wiring.h",
    ],
    hdrs = [
        "fuser.h",
        "infer_types.h",
        "loading.h",
    ],
    implementation_deps = [
        "//core/ops/standard",
    ],
    visibility = [
        "//core/executor:__pkg__",
        "//core/session:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//core/planner",
    ],
)

cc_library(
    name = "tests",
    testonly = True,
    srcs = ["passes_test.cc"],
    visibility = ["//tests/units:__pkg__"],
    deps = [
        ":passes",
        "//core/ops/standard",
        "//tests/support",
        "//third_party:googletest",
    ],
    alwayslink = True,
)
