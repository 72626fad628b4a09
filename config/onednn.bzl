"""oneDNN as a feature, and its helpers under the names that TensorFlow gave them."""

load(":feature.bzl", "feature", "feature_deps", "gated_library", "if_macro", "variant")
load(":matrix.bzl", "matrix_test")

_X86_64_LINUX = [Label("@platforms//cpu:x86_64"), Label("@platforms//os:linux")]

ONEDNN = feature(
    name = "onednn",
    flag = Label("//config:variant"),
    switch = "ENABLE_ONEDNN_OPTS",
    accessor = "sluice::OneDnnFeature",
    auto = ["stock", "no_onednn"],
    variants = {
        "stock": variant(
            macros = ["INTEL_MKL"],
            deps = [Label("@sluice_onednn//:threadpool")],
            default = "off",
            requires = _X86_64_LINUX,
        ),
        "mkl": variant(
            macros = ["INTEL_MKL", "ENABLE_MKL", "ENABLE_ONEDNN_OPENMP"],
            deps = [Label("@sluice_onednn//:openmp")],
            default = "on",
            requires = _X86_64_LINUX,
        ),
        "mkl_threadpool": variant(
            macros = ["INTEL_MKL", "ENABLE_MKL"],
            deps = [Label("@sluice_onednn//:threadpool")],
            default = "on",
            requires = _X86_64_LINUX,
        ),
        "no_onednn": variant(default = "absent"),
    },
)

def if_mkl(if_true, if_false = []):
    """Selects `if_true` where oneDNN is built: stock, mkl and mkl_threadpool."""
    return if_macro(ONEDNN, "INTEL_MKL", if_true, if_false)

def if_enable_mkl(if_true, if_false = []):
    """Selects `if_true` where oneDNN is on by default: mkl and mkl_threadpool."""
    return if_macro(ONEDNN, "ENABLE_MKL", if_true, if_false)

def if_onednn_openmp(if_true, if_false = []):
    """Selects `if_true` where threads come from OpenMP: mkl."""
    return if_macro(ONEDNN, "ENABLE_ONEDNN_OPENMP", if_true, if_false)

def mkl_deps():
    """Selects the variant's build of oneDNN, or nothing in no_onednn."""
    return feature_deps(ONEDNN)

def onednn_library(name, **kwargs):
    """A gated_library whose sources may include oneDNN. Depend on it through if_mkl()."""
    gated_library(name, ONEDNN, **kwargs)

def onednn_test(name, **kwargs):
    """A matrix_test in oneDNN's seven cells."""
    matrix_test(name, ONEDNN, **kwargs)
