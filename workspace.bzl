"""What a WORKSPACE file calls in order to use Sluice, under any repository name."""

load("//third_party:conda.bzl", "conda_repository")
load("//third_party:onednn.bzl", "onednn_repository")
load("//third_party:pypi.bzl", "pypi_repository")
load("//third_party/stand_ins:repository.bzl", "STAND_INS", "stand_in_repository")
load("//third_party/toolchain:repository.bzl", "toolchain_repository")

# Each with the folders, besides include/, that its BUILD file reads.
_ENVIRONMENTS = {
    "libs": {},
    "onednn_openmp": {},
    "onednn_threadpool": {},
    "packaging": {"nanobind": "lib/python3.12/site-packages/nanobind"},
    "python": {"numpy_include": "lib/python3.11/site-packages/numpy/_core/include"},
}

def _define(repository_rule, name, **attributes):
    # A repository that the dependent defined first is left alone.
    if not native.existing_rule(name):
        repository_rule(name = name, **attributes)

# buildifier: disable=unnamed-macro
def sluice_workspace():
    """Declares the pinned compilers and libraries. Each is installed when a build first needs it."""
    for environment, folders in _ENVIRONMENTS.items():
        _define(
            conda_repository,
            "sluice_" + environment,
            environment = environment,
            build_file = Label("//third_party:%s.BUILD" % environment),
            folders = folders,
        )
    _define(onednn_repository, "sluice_onednn")
    _define(pypi_repository, "sluice_pypi")
    for compiler in ["gcc", "clang"]:
        _define(toolchain_repository, "sluice_" + compiler, compiler = compiler)
        native.register_toolchains(str(Label("//third_party/toolchain:" + compiler)))

def sluice_offline_stand_ins():
    """Stands in for the rule sets that Bazel's own tools would download, such as rules_cc.

    Only a build with no network needs this. Call it last: it skips any that is already defined.
    """
    for name in STAND_INS:
        _define(stand_in_repository, name, stands_in_for = name)
