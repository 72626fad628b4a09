load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "libsluice_jni.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + ["//capi:sluice.h"],
    additional_linker_inputs = [
        "exports.lds",
        "//capi:libsluice.so.1",
    ],
    linkopts = [
        "$(location //capi:libsluice.so.1)",
        "-Wl,--version-script=$(location exports.lds)",
        # exit() calls into it, even after its class loader is gone.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    tags = ["manual"],
    visibility = ["//java:__pkg__"],
    deps = ["@sluice_jdk//:jni"],
)
