// Passes arrays between Python and the runtime without copying them. Everything here needs the GIL.

#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <optional>
#include <string_view>
#include <vector>

#include "core/tensor/tensor.h"

namespace sluice::python {

// Call it once, before the rest.
void ImportNumpy();

// Keeps the arrays of one call alive. The tensors do not, so that the runtime's threads never need
// the GIL.
class BorrowedArrays {
 public:
  // Takes DLPack, or anything that NumPy makes an array of. It copies only NumPy arrays that are
  // unaligned or byte-swapped, and bools that are not 0 or 1. `name` is for errors.
  Tensor Read(nanobind::handle object, std::string_view name);

  // Never copies, and refuses a DLPack tensor whose owner does.
  Tensor Write(nanobind::handle object, std::string_view name);

 private:
  // Each is empty for an array that it cannot take.
  std::optional<Tensor> FromNumpy(nanobind::object object);
  template <class... Access>
  std::optional<Tensor> FromDLPack(nanobind::handle capsule);

  std::vector<nanobind::object> numpy_;
  std::vector<nanobind::ndarray<nanobind::ro>> dlpack_;
};

bool IsArrayOfNumbers(nanobind::handle object);  // Of NumPy's own types.

nanobind::object ToNumpy(Tensor tensor);

// The inverse of Name(DType).
DType DTypeNamed(std::string_view name);

}  // namespace sluice::python
