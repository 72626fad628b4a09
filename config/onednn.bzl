"""oneDNN as a feature, and its helpers under the names that TensorFlow gave them."""

load("//config/private:suite.bzl", "declare_cc_test", "lenient_matrix", "with_test_main")
load(":feature.bzl", "feature", "feature_deps", "gated_library", "if_macro", "variant")
load(":macro_check.bzl", "macro_check")
load(":matrix.bzl", "matrix")

_X86_64_LINUX = [Label("@platforms//cpu:x86_64"), Label("@platforms//os:linux")]

ONEDNN = feature(
    name = "onednn",
    flag = Label("//config:variant"),
    switch = "ENABLE_ONEDNN_OPTS",
    constant = "sluice::kOneDnn",
    accessor = "sluice::OneDnnFeature",
    auto = ["stock", "no_onednn"],
    variants = {
        "stock": variant(
            macros = ["INTEL_MKL"],
            deps = [Label("@sluice_onednn//:threadpool")],
            default = "off",
            requires = _X86_64_LINUX,
            chosen_by_defines = ["build_with_mkl"],
        ),
        "mkl": variant(
            macros = ["INTEL_MKL", "ENABLE_MKL", "ENABLE_ONEDNN_OPENMP"],
            deps = [Label("@sluice_onednn//:openmp")],
            default = "on",
            requires = _X86_64_LINUX,
            chosen_by_defines = ["build_with_mkl", "enable_mkl", "build_with_openmp"],
        ),
        "mkl_threadpool": variant(
            macros = ["INTEL_MKL", "ENABLE_MKL"],
            deps = [Label("@sluice_onednn//:threadpool")],
            default = "on",
            requires = _X86_64_LINUX,
            chosen_by_defines = ["build_with_mkl", "enable_mkl"],
        ),
        "no_onednn": variant(default = "absent"),
    },
)

ONEDNN_MATRIX, _onednn_build = matrix([ONEDNN])

check_onednn_macros = macro_check([ONEDNN])

def if_mkl(if_true, if_false = []):
    """Selects `if_true` where oneDNN is built: stock, mkl and mkl_threadpool."""
    return if_macro(ONEDNN, "INTEL_MKL", if_true, if_false)

def if_enable_mkl(if_true, if_false = []):
    """Selects `if_true` where oneDNN is on by default: mkl and mkl_threadpool."""
    return if_macro(ONEDNN, "ENABLE_MKL", if_true, if_false)

def if_onednn_openmp(if_true, if_false = []):
    """Selects `if_true` where threads come from OpenMP: mkl."""
    return if_macro(ONEDNN, "ENABLE_ONEDNN_OPENMP", if_true, if_false)

if_mkldnn_openmp = if_onednn_openmp

def mkl_deps():
    """Selects the variant's build of oneDNN, or nothing in no_onednn."""
    return feature_deps(ONEDNN)

def onednn_library(name, **kwargs):
    """A gated_library whose sources may include oneDNN. Depend on it through if_mkl()."""
    gated_library(name, ONEDNN, **kwargs)

def onednn_test(name, deps = [], **kwargs):
    """A matrix_test in oneDNN's seven cells, which do set the flag."""
    declare_cc_test(name, lenient_matrix(ONEDNN, _onednn_build), deps = with_test_main(ONEDNN, deps), **kwargs)
