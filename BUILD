load("//config:onednn.bzl", "ONEDNN", "ONEDNN_MATRIX")
load("//packaging:bundle.bzl", "NO_SANITIZERS", "bundle")
load("//packaging:version.bzl", "VERSION")

exports_files(["LICENSE"])

bundle(
    name = "dist",
    archive = True,
    binaries = {
        "//capi:libsluice.so.1": "lib",
        "//cli:sluice": "bin",
    },
    compiled_in = [
        "cli11",
        "eigen",
        "nlohmann_json",
    ],
    files = {
        "LICENSE": "share/sluice",
        "//capi:sluice.h": "include",
        "//examples/c:sources": "share/sluice/examples/c",
        "//examples/digits": "share/sluice/examples/digits",
        "//examples/digits:README.md": "share/sluice/examples/digits",
        "//packaging:cmake": "lib/cmake/Sluice",
        "//packaging:sluice.pc.in": "lib/pkgconfig",
    },
    libraries = "lib/sluice",
    licenses_in = "share/sluice/licenses",
    root = select({
        "//config:onednn_is_" + variant: "sluice-%s-%s-linux-x86_64" % (VERSION, variant)
        for variant in ONEDNN.variants
    }),
    substitutions = {"@VERSION@": VERSION},
    target_compatible_with = NO_SANITIZERS + [
        "@platforms//cpu:x86_64",
        "@platforms//os:linux",
    ],
    visibility = ["//visibility:public"],
)

ONEDNN_MATRIX.side_by_side(
    name = "archives",
    tags = ["manual"],
    target = ":dist",
)
