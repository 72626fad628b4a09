load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tests/support:matrix.bzl", "runtime_test")

cc_library(
    name = "eager",
    srcs = [
        "destination.cc",
        "destination.h",
        "elementwise.cc",
        "kernels.cc",
        "reductions.cc",
        "single_node.cc",
        "single_node.h",
    ],
    hdrs = ["eager.h"],
    implementation_deps = [
        ":recent_plans",
        "//core/reduction",
        "//core/session:model",
        "//core/threading:scheduler",
        "//core/threading:thread_state",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//core/plan:report",
        "//core/tensor",
    ],
)

cc_library(
    name = "recent_plans",
    hdrs = [
        "eager.h",
        "recent_plans.h",
    ],
    deps = [
        "//core/elementwise",
        "//core/graph",
        "//core/plan:report",
        "//core/threading:per_thread",
    ],
)

# The switch plays no part here, so one cell for each threading runtime is enough.
runtime_test(
    name = "eager_test",
    srcs = [
        "budget_test.cc",
        "eager_test.cc",
        "recent_plans_test.cc",
        "strided_test.cc",
    ],
    only = [
        "mkl.off",
        "mkl_threadpool.off",
    ],
    deps = [
        ":eager",
        ":recent_plans",
        "//core/simd",
        "//tests/support",
    ],
)

runtime_test(
    name = "kernels_test",
    size = "small",
    srcs = ["kernels_test.cc"],
    deps = [
        ":eager",
        "//tests/support",
    ],
)
