load("@rules_cc//cc:defs.bzl", "cc_library")
load("//config:onednn.bzl", "onednn_test")

cc_library(
    name = "probe",
    testonly = True,
    srcs = ["probe.cc"],
    hdrs = ["probe.h"],
    linkopts = [
        "-Wl,--wrap=_ZN6sluice10ScopedRoleC1ENS_4RoleE",
        "-Wl,--wrap=_ZN6sluice10ScopedRoleD1Ev",
    ],
    alwayslink = True,
)

# The environment is the worst that a host might set.
onednn_test(
    name = "threading_test",
    srcs = [
        "budget_test.cc",
        "guest_test.cc",
    ],
    env = {
        "OMP_NUM_THREADS": "64",
        "OMP_PROC_BIND": "close",
    },
    deps = [
        ":probe",
        "//core/threading:thread_state",
        "//tests/support",
        "//third_party:eigen",
    ],
)
