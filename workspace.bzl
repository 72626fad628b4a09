"""What a WORKSPACE file calls in order to use Sluice, under any repository name."""

load("//third_party:repositories.bzl", "COMPILERS", "define_repositories")
load("//third_party/stand_ins:repository.bzl", "STAND_INS", "stand_in_repository")

def _define(repository_rule, name, **attributes):
    # A repository that the dependent defined first is left alone.
    if not native.existing_rule(name):
        repository_rule(name = name, **attributes)

def sluice_repositories():
    """Declares the pinned compilers and libraries, and registers no toolchain.

    Each is installed when a build first needs it. The gating rules need none of them.
    """
    define_repositories(_define)

# buildifier: disable=unnamed-macro
def sluice_workspace():
    """Declares them and registers the pinned toolchains, which the runtime needs."""
    sluice_repositories()
    for compiler in COMPILERS:
        native.register_toolchains(str(Label("//third_party/toolchain:" + compiler)))

def sluice_offline_stand_ins():
    """Stands in for the rule sets that Bazel's own tools would download, such as rules_cc.

    Only a build with no network needs this. Call it last: it skips any that is already defined.
    """
    for name in STAND_INS:
        _define(stand_in_repository, name, stands_in_for = name)
