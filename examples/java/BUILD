load("//java:classes.bzl", "java_classes")

java_classes(
    name = "classes",
    srcs = ["Classify.java"],
    visibility = ["//tests/java:__pkg__"],
    deps = ["//java:classes"],
)
