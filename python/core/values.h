// A model's inputs and outputs as ONNX Runtime has them in Python: strings are arrays of str, a
// sequence is a list, a map is a dict, and an empty optional is None. Everything needs the GIL.

#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "core/tensor/tensor_spec.h"
#include "python/core/arrays.h"

namespace sluice::python {

// `name` is for errors. A value of another type than `spec` is left for the session to refuse.
Tensor ReadValue(nanobind::handle object, const TensorSpec& spec, std::string_view name,
                 BorrowedArrays& borrowed);

nanobind::object ToValue(Tensor tensor);

}  // namespace sluice::python
