// The parts of the module sluice._core, and what they share.

#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <string_view>

#include "core/error/error.h"
#include "core/plan/report.h"

namespace sluice::python {

void BindSession(nanobind::module_& module);
void BindEager(nanobind::module_& module);

// Names come from users' files, so they need not be UTF-8.
inline nanobind::str ToText(std::string_view bytes) {
  PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "backslashreplace");
  if (text == nullptr) throw nanobind::python_error();
  return nanobind::steal<nanobind::str>(text);
}

inline Placement PlacementNamed(std::string_view name) {
  Require(name == "auto" || name == "onednn", "placement is '", name,
          "': expected 'auto' or 'onednn'");
  return name == "auto" ? Placement::kAuto : Placement::kOneDnn;
}

// For a call of Python's C API that may give up the GIL. If Python is exiting, it ends a daemon
// thread by unwinding it, which would abort the process. Leave the thread be, as Python itself does
// from 3.14.
template <class Call>
auto ParkingAtExit(const Call& call) {
  try {
    return call();
  } catch (...) {
    while (true) pause();
  }
}

// Lets other Python threads run during `call`, which returns a Status or a StatusOr. Gives its
// value, or throws.
template <class Call>
auto WithoutGil(const Call& call) {
  PyThreadState* const thread = PyEval_SaveThread();
  auto result = Catching([&] { return OrThrow(call()); });
  ParkingAtExit([&] { PyEval_RestoreThread(thread); });
  return OrThrow(std::move(result));
}

}  // namespace sluice::python
