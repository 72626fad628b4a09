// The windows of signal processing. Each is a constant, computed in float64 and rounded once.

#include <cmath>
#include <numbers>

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// a0 - a1 cos(phase) + a2 cos(2 phase), over one turn.
Operand CosineSum(const TypedNode& node, Operand size, double a0, double a1, double a2 = 0) {
  const int64_t length = size.integer();
  CheckShape({length});
  CheckAllocation(length * 16);
  const auto period = static_cast<double>(node.Flag("periodic") ? length : length - 1);
  std::vector<double> window(length);
  for (int64_t i = 0; i < length; ++i) {
    // A symmetric window of one sample is its own middle, as in NumPy.
    const double turns = period > 0 ? static_cast<double>(i) / period : 0.5;
    const double phase = 2 * std::numbers::pi * turns;
    window[i] = a0 + (a2 * std::cos(2 * phase) - a1 * std::cos(phase));
  }
  return Cast(node.Constant(VectorOf(window)), node.Type("output_datatype", DType::kFloat32));
}

Operand Hann(const TypedNode& node, Operand size) { return CosineSum(node, size, 0.5, 0.5); }

Operand Hamming(const TypedNode& node, Operand size) {
  if (node.opset() < 29) return CosineSum(node, size, 25.0 / 46, 21.0 / 46);
  return CosineSum(node, size, node.Float("alpha"), node.Float("beta"));
}

Operand Blackman(const TypedNode& node, Operand size) {
  return CosineSum(node, size, 0.42, 0.5, 0.08);
}

OpDefinition& DefineWindow(OpRegistry& ops, std::string_view name) {
  return ops.Define(name, 17)
      .Input("size", kReadsValues | DTypeSet{DType::kInt32, DType::kInt64})
      .Output("output", TypeSource{.attribute = "output_datatype", .dtype = DType::kFloat32})
      .Attribute("output_datatype", 1)
      .Attribute("periodic", 1);
}

}  // namespace

void DefineSignalWindows(OpRegistry& ops) {
  DefineWindow(ops, "BlackmanWindow").Expand(Blackman);
  DefineWindow(ops, "HammingWindow")
      .Attribute("alpha", 0.54F, Since(29))
      .Attribute("beta", 0.46F, Since(29))
      .Expand(Hamming);
  DefineWindow(ops, "HannWindow").Expand(Hann);
}

}  // namespace sluice
