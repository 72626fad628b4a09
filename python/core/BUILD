load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//packaging:version.bzl", "VERSION")

cc_library(
    name = "nanobind",
    srcs = ["@sluice_packaging//:nanobind/src/nb_combined.cpp"],
    copts = ["-fno-strict-aliasing"],
    # Shares no state with other nanobind modules, such as onnx, whose C++ library is not ours.
    defines = ["NB_DOMAIN=sluice"],
    tags = ["manual"],
    deps = ["@sluice_packaging//:nanobind_headers"] + select({
        "//python:abi3": ["@sluice_packaging//:stable_abi_headers"],
        "//conditions:default": ["@sluice_python//:headers"],
    }),
)

cc_binary(
    name = "_core.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    additional_linker_inputs = ["exports.lds"],
    copts = ["-fvisibility=hidden"],
    linkopts = ["-Wl,--version-script=$(location exports.lds)"],
    linkshared = True,
    local_defines = ['SLUICE_VERSION=\\"%s\\"' % VERSION],
    tags = ["manual"],
    visibility = ["//python:__pkg__"],
    deps = [
        ":nanobind",
        "//core/eager",
        "//core/error",
        "//core/session",
        "//core/session:info",
        "//core/session:precision_names",
        "//core/tensor:internal",
        "@sluice_python//:numpy_headers",
    ],
)
