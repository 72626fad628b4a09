#include "core/eager/eager.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <map>

#include "python/core/arrays.h"
#include "python/core/bindings.h"

namespace sluice::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Integers = std::vector<int64_t>;

// One operation: it borrows the operands, and returns the caller's `out` or else a new array.
class Call {
 public:
  explicit Call(nb::handle out) : out_(out) {
    if (!out.is_none()) output_.into = borrowed_.Write(out, "out");
  }

  Tensor Read(nb::handle operand, std::string_view name) { return borrowed_.Read(operand, name); }

  const eager::Output& output() const { return output_; }

  template <class Operation>
  nb::object Run(const Operation& operation) const {
    Tensor result = WithoutGil(operation);
    return out_.is_none() ? ToNumpy(std::move(result)) : nb::borrow(out_);
  }

 private:
  nb::handle out_;
  BorrowedArrays borrowed_;
  eager::Output output_;
};

nb::object Apply(std::string_view function, const nb::tuple& arrays, nb::handle out) {
  Call call(out);
  std::vector<Tensor> tensors;
  tensors.reserve(arrays.size());
  std::vector<const Tensor*> operands;
  for (const nb::handle array : arrays) {
    operands.push_back(&tensors.emplace_back(call.Read(array, "operand")));
  }
  return call.Run([&] { return eager::Apply(function, operands, call.output()); });
}

nb::object Cast(nb::handle array, std::optional<std::string_view> type, nb::handle out) {
  Call call(out);
  const Tensor x = call.Read(array, "x");
  const DType dtype = type ? DTypeNamed(*type) : x.dtype();
  return call.Run([&] { return eager::Cast(x, dtype, call.output()); });
}

nb::object Gather(nb::handle array, nb::handle positions, int64_t axis, nb::handle out) {
  Call call(out);
  const Tensor x = call.Read(array, "x");
  const Tensor indices = call.Read(positions, "indices");
  return call.Run([&] { return eager::Gather(x, indices, axis, call.output()); });
}

nb::object Reduce(std::string_view name, nb::handle array, std::optional<Integers> axes, bool keep,
                  nb::handle out) {
  static const std::map<std::string_view, decltype(&eager::Sum)> reductions = {
      {"Sum", eager::Sum},      {"Mean", eager::Mean}, {"Product", eager::Product},
      {"Min", eager::Min},      {"Max", eager::Max},   {"ArgMin", eager::ArgMin},
      {"ArgMax", eager::ArgMax}};
  const auto reduction = reductions.at(name);
  Call call(out);
  const Tensor x = call.Read(array, "x");
  return call.Run([&] { return reduction(x, {std::move(axes), keep}, call.output()); });
}

nb::object MatMul(nb::handle left, nb::handle right, std::optional<bool> onednn,
                  std::string_view placement, nb::handle out) {
  Call call(out);
  const Tensor a = call.Read(left, "a");
  const Tensor b = call.Read(right, "b");
  const eager::KernelOptions options = {onednn, PlacementNamed(placement), call.output()};
  return call.Run([&] { return eager::MatMul(a, b, options); });
}

template <auto kSoftmax>
nb::object Softmax(nb::handle array, int64_t axis, std::optional<bool> onednn,
                   std::string_view placement, nb::handle out) {
  Call call(out);
  const Tensor x = call.Read(array, "x");
  const eager::KernelOptions options = {onednn, PlacementNamed(placement), call.output()};
  return call.Run([&] { return kSoftmax(x, axis, options); });
}

nb::object Conv(nb::handle array, nb::handle weights, nb::handle bias, const Integers& strides,
                const Integers& pads, const Integers& dilations, int64_t groups,
                std::optional<bool> onednn, std::string_view placement, nb::handle out) {
  Call call(out);
  const Tensor x = call.Read(array, "x");
  const Tensor w = call.Read(weights, "weights");
  std::optional<Tensor> b;
  if (!bias.is_none()) b = call.Read(bias, "bias");
  const eager::KernelOptions options = {onednn, PlacementNamed(placement), call.output()};
  return call.Run(
      [&] { return eager::Conv(x, w, b, {strides, pads, dilations, groups}, options); });
}

}  // namespace

void BindEager(nb::module_& module) {
  const auto x = "x"_a.none();
  const auto out = "out"_a.none();
  const auto onednn = "onednn"_a.none();

  module.def(
      "dtype_of",
      [](nb::handle array) { return Name(BorrowedArrays().Read(array, "operand").dtype()); }, x);
  module.def("apply", Apply, "function"_a, "operands"_a, out);
  module.def("cast", Cast, x, "dtype"_a.none(), out);
  module.def("gather", Gather, x, "indices"_a.none(), "axis"_a, out);
  module.def("reduce", Reduce, "reduction"_a, x, "axis"_a.none(), "keepdims"_a, out);
  module.def("matmul", MatMul, "a"_a.none(), "b"_a.none(), onednn, "placement"_a, out);
  module.def("softmax", Softmax<eager::Softmax>, x, "axis"_a, onednn, "placement"_a, out);
  module.def("log_softmax", Softmax<eager::LogSoftmax>, x, "axis"_a, onednn, "placement"_a, out);
  module.def("conv", Conv, x, "weights"_a.none(), "bias"_a.none(), "strides"_a, "pads"_a,
             "dilations"_a, "groups"_a, onednn, "placement"_a, out);
}

}  // namespace sluice::python
