// If, Loop and Scan.

#include <algorithm>
#include <limits>

#include "core/elementwise/copy.h"
#include "core/tensor/storage.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

using Tensors = std::vector<Tensor>;
using Body = std::shared_ptr<const Graph>;

std::string_view ChosenBranch(const Op& op) {
  return op.IntOf(0) != 0 ? "then_branch" : "else_branch";
}

Tensors If(const Op& op, DynamicContext& context) {
  return context.RunSubgraph(ChosenBranch(op), {});
}

void InlineIf(Expander& op) {
  op.ReturnBody(op.Get<Body>(ChosenBranch(op)), op.FirstCapture(ChosenBranch(op)));
}

Tensor Pick(const Tensor& tensor, int64_t axis, int64_t index) {
  View view = {tensor.layout(), index * tensor.strides()[axis]};
  view.layout.shape.erase(view.layout.shape.begin() + axis);
  view.layout.strides.erase(view.layout.strides.begin() + axis);
  return ViewOf(tensor, std::move(view));
}

// Joins what each iteration gave. With none, the body's declared output is all there is to go by.
Tensor Stack(const Tensors& steps, int64_t axis, const TensorSpec& declared, Team& team) {
  Shape shape = steps.empty() ? Shape() : steps[0].shape();
  if (steps.empty() && declared.shape) {
    for (const Dimension& dimension : *declared.shape) shape.push_back(dimension.size.value_or(0));
  }
  axis = NormalizeAxis(axis, std::ssize(shape) + 1);
  shape.insert(shape.begin() + axis, std::ssize(steps));
  Tensor stacked = NewTensor(steps.empty() ? declared.dtype : steps[0].dtype(), shape);
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    Require(steps[i].shape() == steps[0].shape() && steps[i].dtype() == steps[0].dtype(),
            "the scan output '", declared.name,
            "' changes its shape or type from one iteration to another");
    CopyInto(steps[i], Pick(stacked, axis, i), team);
  }
  return stacked;
}

// What a Loop or Scan carries from one iteration to the next, and what it collects.
class Iterations {
 public:
  Iterations(const Op& op, Tensors state) : body_(*op.Get<Body>("body")), state_(std::move(state)) {
    Require(body_.outputs.size() >= state_.size(), "its body has ", body_.outputs.size(),
            " outputs: expected at least ", state_.size());
    collected_.resize(body_.outputs.size() - state_.size());
  }

  const Tensors& state() const { return state_; }

  void Record(Tensors results) {
    for (size_t i = 0; i < collected_.size(); ++i) {
      collected_[i].push_back(results[state_.size() + i]);
      collected_bytes_ +=
          BytesOf(collected_[i].back().layout()) + static_cast<int64_t>(sizeof(Tensor));
    }
    CheckAllocation(2 * collected_bytes_);
    results.resize(state_.size());
    state_ = std::move(results);
  }

  // The final state, then the stacks.
  Tensors Finish(const Ints& axes, const Ints& reversed, Team& team) && {
    Tensors results = state_;
    for (size_t i = 0; i < collected_.size(); ++i) {
      if (i < reversed.size() && reversed[i] != 0) std::ranges::reverse(collected_[i]);
      results.push_back(Stack(collected_[i], i < axes.size() ? axes[i] : 0,
                              body_.output_specs[state_.size() + i], team));
    }
    return results;
  }

 private:
  const Graph& body_;
  Tensors state_;
  std::vector<Tensors> collected_;
  int64_t collected_bytes_ = 0;
};

Tensors Inputs(const Op& op, int begin, int end) {
  Tensors tensors;
  for (int input = begin; input < end; ++input) tensors.push_back(op.constant(input));
  return tensors;
}

bool IsTrue(const Tensor& condition) {
  Require(condition.dtype() == DType::kBool && condition.size() == 1, "the condition is ",
          condition.dtype(), Dims{condition.shape()}, ": expected one bool");
  return *condition.data<bool>();
}

Tensors Loop(const Op& op, DynamicContext& context) {
  Require(op.has(0) || op.has(1),
          "it has neither a trip count nor a condition, and would never end");
  const int64_t trips = op.has(0) ? op.IntOf(0) : std::numeric_limits<int64_t>::max();
  Tensors state = Inputs(op, 2, op.inputs());
  state.insert(state.begin(), op.has(1) ? op.constant(1) : Tensor::Scalar(true));
  Iterations iterations(op, std::move(state));
  for (int64_t trip = 0; trip < trips && IsTrue(iterations.state()[0]); ++trip) {
    Tensors inputs = iterations.state();
    inputs.insert(inputs.begin(), Tensor::Scalar(trip));
    iterations.Record(context.RunSubgraph("body", std::move(inputs)));
  }
  Tensors results = std::move(iterations).Finish({}, {}, context.team());
  results.erase(results.begin());
  return results;
}

// Which of a Scan's inputs are scanned, and how.
struct ScanInputs {
  ScanInputs(const Op& op, const std::vector<Shape>& shapes, std::string_view directions) {
    const int64_t count = op.Get<int64_t>("num_scan_inputs");
    Require(count > 0 && count <= std::ssize(shapes), "num_scan_inputs is ", count,
            ": expected 1 to ", shapes.size());
    first = std::ssize(shapes) - count;
    axes = op.Get("scan_input_axes", Ints(count));
    reversed = op.Get(directions, Ints(count));
    Require(std::ssize(axes) == count && std::ssize(reversed) == count,
            "expected an axis and a direction for each scan input");
    for (int64_t i = 0; i < count; ++i) {
      axes[i] = NormalizeAxis(axes[i], std::ssize(shapes[first + i]));
      Require(i == 0 || length == shapes[first + i][axes[i]], "the scan inputs differ in length");
      length = shapes[first + i][axes[i]];
    }
  }

  int64_t Index(size_t input, int64_t step) const {
    return reversed[input] != 0 ? length - 1 - step : step;
  }

  int64_t first = 0;
  int64_t length = 0;
  Ints axes;
  Ints reversed;
};

Tensors ScanOnce(const Op& op, const Tensors& inputs, std::string_view directions,
                 DynamicContext& context) {
  std::vector<Shape> shapes;
  for (const Tensor& input : inputs) shapes.push_back(input.shape());
  const ScanInputs scan(op, shapes, directions);
  Iterations iterations(op, {inputs.begin(), inputs.begin() + scan.first});
  for (int64_t step = 0; step < scan.length; ++step) {
    Tensors arguments = iterations.state();
    for (size_t i = 0; i < scan.axes.size(); ++i)
      arguments.push_back(Pick(inputs[scan.first + i], scan.axes[i], scan.Index(i, step)));
    iterations.Record(context.RunSubgraph("body", std::move(arguments)));
  }
  return std::move(iterations)
      .Finish(op.Get("scan_output_axes", Ints()), op.Get("scan_output_directions", Ints()),
              context.team());
}

// In opset 8, every operand has a batch axis in front.
Tensors ScanBatches(const Op& op, DynamicContext& context) {
  if (op.has(0)) Unsupported("Scan with sequence_lens");
  op.RequireRank(1, 1, kMaxRank);
  const Graph& body = *op.Get<Body>("body");
  std::vector<Tensors> gathered(body.outputs.size());
  for (int64_t batch = 0; batch < op.shape(1)[0]; ++batch) {
    Tensors inputs = Inputs(op, 1, op.inputs());
    for (Tensor& input : inputs) {
      Require(input.rank() > 0 && input.shape()[0] == op.shape(1)[0],
              "the inputs differ in batch size");
      input = Pick(input, 0, batch);
    }
    const Tensors results = ScanOnce(op, inputs, "directions", context);
    for (size_t i = 0; i < results.size(); ++i) gathered[i].push_back(results[i]);
  }
  Tensors results;
  for (size_t i = 0; i < gathered.size(); ++i)
    results.push_back(Stack(gathered[i], 0, body.output_specs[i], context.team()));
  return results;
}

Tensors Scan(const Op& op, DynamicContext& context) {
  if (op.opset() < 9) return ScanBatches(op, context);
  return ScanOnce(op, Inputs(op, 0, op.inputs()), "scan_input_directions", context);
}

// For the standard's function bodies, which scan forward along axis 0.
void UnrollScan(Expander& op) {
  std::vector<Shape> shapes(op.inputs());
  for (int i = 0; i < op.inputs(); ++i) shapes[i] = op.shape(i);
  const ScanInputs scan(op, shapes, "scan_input_directions");
  if (scan.length == 0 || op.Has("scan_output_axes") || op.Has("scan_output_directions"))
    Unsupported("this Scan in a function");

  Require(std::ssize(op.Get<Body>("body")->outputs) >= scan.first, "its body has too few outputs");

  std::vector<Ref> arguments(op.node().inputs.size());
  for (int i = 0; i < std::ssize(arguments); ++i) arguments[i] = op[i];
  std::vector<std::vector<Ref>> collected(op.Get<Body>("body")->outputs.size());
  for (int64_t step = 0; step < scan.length; ++step) {
    for (int i = 0; i < std::ssize(scan.axes); ++i) {
      const Ref index = op.Constant(Tensor::Scalar(scan.Index(i, step)));
      arguments[scan.first + i] =
          Apply("Gather", {op[static_cast<int>(scan.first) + i], index}, {{"axis", scan.axes[i]}});
    }
    const std::vector<Ref> results = op.Inline(op.Get<Body>("body"), arguments);
    std::copy_n(results.begin(), scan.first, arguments.begin());
    for (size_t i = scan.first; i < results.size(); ++i)
      collected[i].push_back(Apply("Unsqueeze", {results[i]}, {{"axes", Ints{0}}}));
  }
  for (int64_t i = 0; i < std::ssize(collected); ++i)
    op.Return(i < scan.first ? arguments[i] : Concat(collected[i], 0));
}

}  // namespace

void AddControlFlow(Registry& registry) {
  registry.Add({.name = "If", .types = kBools, .composite = InlineIf, .dynamic = If});
  registry.Add({.name = "Loop", .inputs = {0, kVariadic}, .dynamic = Loop, .typed_input = 2});
  registry.Add(
      {.name = "Scan", .inputs = {0, kVariadic}, .composite = UnrollScan, .dynamic = Scan});
}

}  // namespace sluice
