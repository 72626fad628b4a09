load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//config:feature.bzl", "only_in")
load("//config:onednn.bzl", "ONEDNN", "if_onednn_openmp")

package(default_visibility = ["//core/threading:__subpackages__"])

OPENMP_ONLY = only_in(
    ONEDNN,
    ["mkl"],
)

cc_library(
    name = "team",
    srcs = ["team.cc"],
    hdrs = ["team.h"],
    implementation_deps = [":thread_state"],
    visibility = ["//visibility:public"],
    deps = ["//third_party:abseil"],
)

cc_library(
    name = "per_thread",
    hdrs = ["per_thread.h"],
    visibility = ["//:__subpackages__"],
)

cc_library(
    name = "threading",
    hdrs = ["threads.h"],
    implementation_deps = [":scheduler"] + if_onednn_openmp(
        [":openmp_runtime"],
        [":pool_runtime"],
    ),
    visibility = ["//visibility:public"],
    deps = [":team"],
)

# All but the runtime, which is left for the linker to find, so that no variant recompiles it.
cc_library(
    name = "scheduler",
    srcs = [
        "scheduler.cc",
        "scheduler.h",
        "settings.cc",
        "threads.cc",
    ],
    hdrs = [
        "call_in_progress.h",
        "checkpoint.h",
        "settings.h",
        "small_work.h",
        "thread_runtime.h",
        "threads.h",
    ],
    implementation_deps = [
        ":machine",
        ":thread_state",
        "//core/cgroup",
    ],
    linkstatic = True,
    visibility = ["//:__subpackages__"],
    deps = [":team"],
)

cc_library(
    name = "machine",
    srcs = ["machine.cc"],
    hdrs = ["machine.h"],
    deps = [
        ":thread_state",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "thread_state",
    srcs = ["thread_state.cc"],
    hdrs = ["thread_state.h"],
    visibility = ["//:__subpackages__"],
)

cc_library(
    name = "pool_runtime",
    srcs = [
        "eigen_pool.cc",
        "eigen_pool.h",
        "pool_runtime.cc",
        "pool_team.cc",
        "pool_team.h",
    ],
    linkstatic = True,
    deps = [
        ":scheduler",
        ":thread_state",
        "//third_party:eigen",
    ],
    alwayslink = True,
)

cc_library(
    name = "openmp_runtime",
    srcs = [
        "openmp_room.cc",
        "openmp_room.h",
        "openmp_runner.cc",
        "openmp_runner.h",
        "openmp_runtime.cc",
    ],
    copts = ["-fopenmp"],
    linkstatic = True,
    target_compatible_with = OPENMP_ONLY,
    deps = [
        ":openmp_width",
        ":scheduler",
        ":thread_state",
        "//third_party:openmp",
    ],
    alwayslink = True,
)

cc_library(
    name = "openmp_width",
    srcs = ["openmp_width.cc"],
    hdrs = ["openmp_width.h"],
    implementation_deps = [
        ":thread_state",
        "//third_party:openmp",
    ],
    target_compatible_with = OPENMP_ONLY,
    visibility = ["//kernels/onednn:__pkg__"],
)

cc_test(
    name = "settings_test",
    size = "small",
    srcs = ["settings_test.cc"],
    deps = [
        ":scheduler",
        ":threading",
        "//core/cgroup",
        "//third_party:googletest_main",
    ],
)
