// Operations on tensors, computed at once, on any strides.
//
//   ABSL_ASSIGN_OR_RETURN(const Tensor flipped, eager::Permute(y, {1, 0}));
//   ABSL_ASSIGN_OR_RETURN(const Tensor sum, eager::Add(x, flipped));
//
// Operands broadcast as in NumPy, but have one type: convert with Cast(). Every function is
// thread-safe, and takes its threads from the process's budget.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/plan/report.h"
#include "core/tensor/tensor.h"

namespace sluice::eager {

using Result = absl::StatusOr<Tensor>;

// Where a result goes. By default, to a new dense tensor with its input's order of axes.
struct Output {
  bool contiguous = false;

  // Of the result's type and shape. It may not overlap itself. If it overlaps an input, the
  // result is as if that input had been copied first.
  std::optional<Tensor> into;
};

// Views, which share their input's memory.

Result Permute(const Tensor& x, const std::vector<int64_t>& order);
Result Expand(const Tensor& x, const Shape& shape);

// As Python's start:stop:step.
struct Range {
  std::optional<int64_t> start;
  std::optional<int64_t> stop;
  int64_t step = 1;
};
Result Slice(const Tensor& x, int64_t axis, const Range& range);

// One size may be -1. It copies only if no strides give that shape.
Result Reshape(const Tensor& x, const Shape& shape);

// Copies. The first two broadcast `x` to an output that is supplied.

Result Copy(const Tensor& x, const Output& output = {});

// Floats become integers by truncation, saturating, with NaN as 0. Integers wrap around.
Result Cast(const Tensor& x, DType dtype, const Output& output = {});

// The slices along `axis` that int32 or int64 `indices` name, as NumPy's take(). A new result is
// contiguous.
Result Gather(const Tensor& x, const Tensor& indices, int64_t axis = 0, const Output& output = {});

// Elementwise functions. docs/eager.md lists them all, with their types and error bounds.

Result Apply(std::string_view function, const std::vector<const Tensor*>& operands,
             const Output& output = {});

// Lets a function be called by its name: eager::Add(a, b).
template <class... Operands>
struct Function {
  std::string_view name;

  Result operator()(const Operands&... operands, const Output& output = {}) const {
    return Apply(name, {&operands...}, output);
  }
};

// NOLINTBEGIN(readability-identifier-naming): they are called as functions.
inline constexpr Function<Tensor> Neg{"Neg"}, Abs{"Abs"}, Sign{"Sign"}, Floor{"Floor"},
    Ceil{"Ceil"}, Round{"Round"}, Sqrt{"Sqrt"}, Reciprocal{"Reciprocal"}, Not{"Not"},
    IsNaN{"IsNaN"}, IsInf{"IsInf"}, Exp{"Exp"}, Expm1{"Expm1"}, Log{"Log"}, Log1p{"Log1p"},
    Sin{"Sin"}, Cos{"Cos"}, Tan{"Tan"}, Asin{"Asin"}, Acos{"Acos"}, Atan{"Atan"}, Sinh{"Sinh"},
    Cosh{"Cosh"}, Tanh{"Tanh"}, Asinh{"Asinh"}, Acosh{"Acosh"}, Atanh{"Atanh"}, Erf{"Erf"},
    Relu{"Relu"}, Sigmoid{"Sigmoid"}, Gelu{"Gelu"}, Softplus{"Softplus"};
inline constexpr Function<Tensor, Tensor> Add{"Add"}, Sub{"Sub"}, Mul{"Mul"}, Div{"Div"},
    Mod{"Mod"}, Fmod{"Fmod"}, Pow{"Pow"}, Minimum{"Min"}, Maximum{"Max"}, Equal{"Equal"},
    NotEqual{"NotEqual"}, Less{"Less"}, LessOrEqual{"LessOrEqual"}, Greater{"Greater"},
    GreaterOrEqual{"GreaterOrEqual"}, And{"And"}, Or{"Or"}, Xor{"Xor"}, ShiftLeft{"ShiftLeft"},
    ShiftRight{"ShiftRight"};
inline constexpr Function<Tensor, Tensor, Tensor> Where{"Where"}, Clip{"Clip"};
// NOLINTEND(readability-identifier-naming)

// Reductions.

struct Axes {
  std::optional<std::vector<int64_t>> axes;  // Unset: all of them.
  bool keep = false;                         // Leaves them in the result, with size 1.
};

// Integers and bools give int64, or uint64 if unsigned. Floats are summed pairwise, with the same
// bits on any number of threads.
Result Sum(const Tensor& x, const Axes& over = {}, const Output& output = {});
Result Product(const Tensor& x, const Axes& over = {}, const Output& output = {});

// Integers and bools give float64.
Result Mean(const Tensor& x, const Axes& over = {}, const Output& output = {});

// In these four a NaN wins, and an empty axis is an error. An index is the first such, as int64,
// counting through the reduced axes in row-major order.
Result Min(const Tensor& x, const Axes& over = {}, const Output& output = {});
Result Max(const Tensor& x, const Axes& over = {}, const Output& output = {});
Result ArgMin(const Tensor& x, const Axes& over = {}, const Output& output = {});
Result ArgMax(const Tensor& x, const Axes& over = {}, const Output& output = {});

// These go through the same registry and switch as a model's nodes.

struct KernelOptions {
  std::optional<bool> onednn;  // Unset: ENABLE_ONEDNN_OPTS, then the variant's default.
  Placement placement = Placement::kAuto;
  Output output;
  Observer observer;  // Tells which kernel ran, and why.
};

Result MatMul(const Tensor& a, const Tensor& b, const KernelOptions& options = {});
Result Softmax(const Tensor& x, int64_t axis = -1, const KernelOptions& options = {});
Result LogSoftmax(const Tensor& x, int64_t axis = -1, const KernelOptions& options = {});

// As the attributes of ONNX's Conv; an empty list is its default.
struct ConvParameters {
  std::vector<int64_t> strides;
  std::vector<int64_t> pads;  // Before each spatial axis, then after each.
  std::vector<int64_t> dilations;
  int64_t groups = 1;
};

Result Conv(const Tensor& x, const Tensor& weights,
            const std::optional<Tensor>& bias = std::nullopt, const ConvParameters& parameters = {},
            const KernelOptions& options = {});

}  // namespace sluice::eager
