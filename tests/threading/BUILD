load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tests/support:matrix.bzl", "runtime_test")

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
runtime_test(
    name = "threading_test",
    srcs = [
        "budget_test.cc",
        "giving_way_test.cc",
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

# Without a session, and in one cell for each runtime.
runtime_test(
    name = "limits_test",
    srcs = ["limits_test.cc"],
    linkopts = [
        "-Wl,--wrap=_Znwm",
        "-Wl,--wrap=_ZnwmSt11align_val_t",
    ],
    only = [
        "mkl.on",
        "mkl_threadpool.on",
    ],
    # Bazel's sandbox has one user, and the cases under a limit on threads need one of their own.
    tags = ["no-sandbox"],
    deps = [
        "//core/threading",
        "//core/threading:thread_state",
        "//third_party:googletest",
    ],
)
