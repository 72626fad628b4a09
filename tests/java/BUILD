load("//java:classes.bzl", "java_classes")

java_classes(
    name = "classes",
    testonly = True,
    srcs = glob(["*.java"]),
    deps = ["//java:classes"],
)

# In the chosen variant alone. tools/check-java runs it in each, and on other JDKs.
# buildifier: disable=native-sh-test
sh_test(
    name = "java_test",
    srcs = ["//tests/support:pytest.sh"],
    args = [package_name()],
    data = glob(["*.py"]) + [
        ":classes",
        "//cli:sluice",
        "//examples/digits",
        "//examples/java:classes",
        "//java:jar",
        "@sluice_jdk//:java",
        "@sluice_python//:python",
    ],
    env = {
        "JAR": "$(rootpath //java:jar)",
        "PINNED_JAVA": "$(rootpath @sluice_jdk//:java)",
    },
)
