#include <dlfcn.h>

#include "absl/strings/str_cat.h"
#include "kernels/onednn/threads.h"

namespace sluice {
namespace {

std::string Describe(int major, int minor, unsigned runtime) {
  return absl::StrCat("oneDNN ", major, ".", minor, " built for ",
                      runtime == DNNL_RUNTIME_OMP          ? "OpenMP"
                      : runtime == DNNL_RUNTIME_THREADPOOL ? "a threadpool"
                                                           : "another threading runtime");
}

}  // namespace

absl::Status CheckOneDnnLibrary() {
  const dnnl_version_t& loaded = *dnnl_version();
  if (loaded.cpu_runtime == DNNL_CPU_RUNTIME && loaded.major == DNNL_VERSION_MAJOR &&
      loaded.minor >= DNNL_VERSION_MINOR) {
    return absl::OkStatus();
  }
  Dl_info library = {};
  return absl::FailedPreconditionError(absl::StrCat(
      dladdr(&loaded, &library) != 0 ? library.dli_fname : "the loaded libdnnl", " is ",
      Describe(loaded.major, loaded.minor, loaded.cpu_runtime), ", but this program needs ",
      Describe(DNNL_VERSION_MAJOR, DNNL_VERSION_MINOR, DNNL_CPU_RUNTIME),
      "; check LD_PRELOAD and what else the process loads, or set ENABLE_ONEDNN_OPTS=0"));
}

const dnnl::engine& OneDnnEngine() {
  static const auto* const engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

}  // namespace sluice
