// The windows of signal processing, in time and in frequency. Each is a constant, computed in
// float64 and rounded once.

#include <cmath>
#include <numbers>

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr Traits kCount = kReadsValues | DTypeSet{DType::kInt32, DType::kInt64};

Operand InOutputType(const TypedNode& node, Tensor values) {
  return Cast(node.Constant(std::move(values)), node.Type("output_datatype", DType::kFloat32));
}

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
  return InOutputType(node, VectorOf(window));
}

Operand Hann(const TypedNode& node, Operand size) { return CosineSum(node, size, 0.5, 0.5); }

Operand Hamming(const TypedNode& node, Operand size) {
  if (node.opset() < 29) return CosineSum(node, size, 25.0 / 46, 21.0 / 46);
  return CosineSum(node, size, node.Float("alpha"), node.Float("beta"));
}

Operand Blackman(const TypedNode& node, Operand size) {
  return CosineSum(node, size, 0.42, 0.5, 0.08);
}

double MelOf(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double HertzOf(double mel) { return 700 * (std::pow(10, mel / 2595) - 1); }

// The bins of a spectrum at which the triangles of the bands start, peak and end. The standard
// spaces them so that they stop one step short of `high`.
Ints MelCorners(int64_t bands, int64_t length, int64_t rate, double low, double high) {
  Require(rate > 0, "sample_rate is ", rate, ": expected 1 or more");
  Require(low >= 0 && low <= high, "the edges are ", low, " and ", high,
          " hertz: expected 0 <= lower_edge_hertz <= upper_edge_hertz");
  const double step = (MelOf(high) - MelOf(low)) / static_cast<double>(bands + 2);
  const int64_t last_bin = length / 2;
  Ints corners;
  for (int64_t i = 0; i < bands + 2; ++i) {
    const double hertz = HertzOf(MelOf(low) + static_cast<double>(i) * step);
    const double bin =
        std::floor(static_cast<double>(length + 1) * hertz / static_cast<double>(rate));
    Require(bin <= static_cast<double>(last_bin), "upper_edge_hertz is ", high,
            ": expected at most half of the sample rate, ", rate);
    corners.push_back(static_cast<int64_t>(bin));
  }
  return corners;
}

Operand MelWeightMatrix(const TypedNode& node, Operand num_mel_bins, Operand dft_length,
                        Operand sample_rate, Operand low, Operand high) {
  const int64_t bands = num_mel_bins.integer();
  const int64_t length = dft_length.integer();
  Require(bands >= 0 && length >= 0, "num_mel_bins is ", bands, " and dft_length is ", length,
          ": expected 0 or more");
  const Shape shape = {length / 2 + 1, bands};
  CheckShape(shape);
  const Tensor matrix = Zeros(DType::kFloat64, shape);
  const Ints corners =
      MelCorners(bands, length, sample_rate.integer(), low.number(), high.number());
  for (int64_t band = 0; band < bands; ++band) {
    const int64_t peak = corners[band + 1];
    double* const column = matrix.data<double>() + band;
    column[peak * bands] = 1;
    for (const int64_t foot : {corners[band], corners[band + 2]}) {
      for (int64_t bin = std::min(foot, peak) + 1; bin < std::max(foot, peak); ++bin)
        column[bin * bands] = static_cast<double>(bin - foot) / static_cast<double>(peak - foot);
    }
  }
  return InOutputType(node, matrix);
}

OpDefinition& WithOutputType(OpDefinition& op) {
  return op.Output("output", TypeSource{.attribute = "output_datatype", .dtype = DType::kFloat32})
      .Attribute("output_datatype", 1);
}

OpDefinition& DefineWindow(OpRegistry& ops, std::string_view name) {
  return WithOutputType(ops.Define(name, 17)).Input("size", kCount).Attribute("periodic", 1);
}

}  // namespace

void DefineSignalWindows(OpRegistry& ops) {
  DefineWindow(ops, "BlackmanWindow").Expand(Blackman);
  DefineWindow(ops, "HammingWindow")
      .Attribute("alpha", 0.54F, Since(29))
      .Attribute("beta", 0.46F, Since(29))
      .Expand(Hamming);
  DefineWindow(ops, "HannWindow").Expand(Hann);
  WithOutputType(ops.Define("MelWeightMatrix", 17))
      .Input("num_mel_bins", kCount)
      .Input("dft_length", kCount)
      .Input("sample_rate", kCount)
      .Input("lower_edge_hertz", kReadsValues | kFloats)
      .Input("upper_edge_hertz", kReadsValues | kFloats)
      .Expand(MelWeightMatrix);
}

}  // namespace sluice
