load("@rules_cc//cc:defs.bzl", "cc_test")

# The tests that stand beside the middle layers, as one program. No variant affects them.
cc_test(
    name = "units_test",
    size = "small",
    deps = [
        "//core/ops:tests",
        "//core/passes:tests",
        "//core/planner:tests",
        "//core/weights:tests",
        "//third_party:googletest_main",
    ],
)
