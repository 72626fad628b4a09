load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//packaging:version.bzl", "VERSION")

package(default_visibility = ["//:__subpackages__"])

exports_files(["sluice.h"])

cc_library(
    name = "capi",
    srcs = [
        "options.cc",
        "options.h",
        "sluice.cc",
    ],
    hdrs = ["sluice.h"],
    implementation_deps = [
        "//config:onednn",
        "//core/error",
        "//core/graph",
        "//core/json:reports",
        "//core/session",
        "//core/session:info",
        "//core/session:precision_names",
        "//core/tensor:internal",
        "//core/threading:scheduler",
    ],
    local_defines = ['SLUICE_VERSION=\\"%s\\"' % VERSION],
    alwayslink = True,
)

cc_binary(
    name = "libsluice.so.1",
    additional_linker_inputs = ["exports.lds"],
    linkopts = [
        "-Wl,-soname,libsluice.so.1",
        "-Wl,--version-script=$(location exports.lds)",
        # Its idle threads outlive its sessions, so dlclose() must leave their code in place.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    tags = ["manual"],
    deps = [":capi"],
)

cc_test(
    name = "sluice_test",
    size = "small",
    srcs = ["sluice_test.cc"],
    data = ["//examples/digits"],
    deps = [
        ":capi",
        "//third_party:googletest_main",
    ],
)
