load("//config:onednn.bzl", "ONEDNN")
load("//packaging:bundle.bzl", "NO_SANITIZERS", "bundle")
load("//packaging:version.bzl", "VERSION")
load(":classes.bzl", "java_classes")

_NATIVE = "sluice/linux-x86_64"

java_classes(
    name = "classes",
    srcs = glob(["sluice/*.java"]),
    visibility = ["//:__subpackages__"],
)

bundle(
    name = "jar",
    archive = True,
    binaries = {
        "//capi:libsluice.so.1": _NATIVE,
        "//java/jni:libsluice_jni.so": _NATIVE,
    },
    compiled_in = [
        "eigen",
        "nlohmann_json",
    ],
    extension = ".jar",
    files = select({
        "//config:onednn_is_" + variant: {
            "metadata/MANIFEST.MF.in": "META-INF",
            "metadata/pom.properties.in": "META-INF/maven/sluice/sluice-" + variant,
            "metadata/pom.xml.in": "META-INF/maven/sluice/sluice-" + variant,
            ":classes": ".",
            "//:LICENSE": "META-INF",
        }
        for variant in ONEDNN.variants
    }),
    libraries = _NATIVE,
    licenses_in = "META-INF/licenses",
    root = select({
        "//config:onednn_is_" + variant: "sluice-%s-%s" % (variant, VERSION)
        for variant in ONEDNN.variants
    }),
    substitutions = select({
        "//config:onednn_is_" + variant: {
            "@VARIANT@": variant,
            "@VERSION@": VERSION,
        }
        for variant in ONEDNN.variants
    }),
    target_compatible_with = NO_SANITIZERS + [
        "@platforms//cpu:x86_64",
        "@platforms//os:linux",
    ],
    visibility = ["//visibility:public"],
)
