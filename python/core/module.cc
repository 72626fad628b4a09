// The module sluice._core, which the Python files in python/sluice wrap. _core.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "core/session/info.h"
#include "python/core/arrays.h"
#include "python/core/bindings.h"

namespace sluice::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

PyObject* ExceptionTypeOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return PyExc_ValueError;
    case absl::StatusCode::kNotFound:
      return PyExc_FileNotFoundError;
    case absl::StatusCode::kPermissionDenied:
      return PyExc_PermissionError;
    case absl::StatusCode::kUnimplemented:
      return PyExc_NotImplementedError;
    case absl::StatusCode::kResourceExhausted:
      return PyExc_MemoryError;
    case absl::StatusCode::kDeadlineExceeded:
      return PyExc_TimeoutError;
    default:
      return PyExc_RuntimeError;
  }
}

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetObject(ExceptionTypeOf(error.code()), ToText(error.status().message()).ptr());
  }
}

nb::dict Info() {
  const RuntimeInfo info = OrThrow(GetRuntimeInfo());
  nb::dict fields;
  fields["variant"] = info.onednn.variant;
  fields["onednn"] = info.onednn_switch.enabled;
  fields["onednn_reason"] = info.onednn_switch.reason;
  fields["threading"] = info.threads.runtime;
  fields["budget"] = info.threads.budget;
  fields["budget_source"] = info.threads.budget_source;
  fields["isa"] = info.isa;
  fields["cpu_class"] = info.cpu_class;
  return fields;
}

void Configure(std::optional<int> budget, std::optional<int> spin_us,
               std::optional<int> parallel_threshold_ns) {
  ThreadOptions options = {.budget = budget};
  if (spin_us) options.spin.emplace(*spin_us);
  if (parallel_threshold_ns) options.parallel_threshold.emplace(*parallel_threshold_ns);
  OrThrow(ConfigureThreads(options));
}

}  // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // A session that is alive at exit is no mistake.
  nb::register_exception_translator(Translate);
  ImportNumpy();
  module.attr("VERSION") = SLUICE_VERSION;
  module.def("info", Info);
  module.def("configure_threads", Configure, "budget"_a.none(), "spin_us"_a.none(),
             "parallel_threshold_ns"_a.none());
  BindSession(module);
  BindEager(module);
}

}  // namespace sluice::python
