// Einsum, as transposes, sums and matrix products taken from left to right.

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/ops/compose.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

constexpr size_t kMostInputs = 64;

// A label for each axis. The axes under an ellipsis are 1, 2 and so on, counted from the right.
struct Labelled {
  Operand value;
  std::string labels;
};

bool Has(std::string_view labels, char label) {
  return labels.find(label) != std::string_view::npos;
}

std::string Filter(std::string_view labels, absl::FunctionRef<bool(char)> keep) {
  std::string kept;
  std::ranges::copy_if(labels, std::back_inserter(kept), keep);
  return kept;
}

std::string ExpandEllipsis(std::string_view term, int64_t axes) {
  const size_t dots = term.find("...");
  std::string labels(term);
  if (dots != std::string_view::npos) labels.erase(dots, 3);
  Require(std::ranges::all_of(labels, absl::ascii_isalpha), "the equation has a malformed term '",
          term, "'");
  for (int64_t axis = 1; dots != std::string_view::npos && axis <= axes; ++axis)
    labels.insert(dots, 1, static_cast<char>(axis));
  return labels;
}

Labelled Arrange(const Labelled& x, const std::string& labels) {
  Ints order;
  for (const char label : labels) order.push_back(static_cast<int64_t>(x.labels.find(label)));
  return {order.empty() ? x.value : Transpose(x.value, order), labels};
}

// A label that repeats takes the diagonal.
Labelled TakeDiagonals(Labelled x) {
  for (size_t first = 0; first < x.labels.size(); ++first) {
    for (size_t second = x.labels.find(x.labels[first], first + 1); second != std::string::npos;
         second = x.labels.find(x.labels[first], first + 1)) {
      Require(x.value.shape()[first] == x.value.shape()[second],
              "axes with one label differ in size");
      Shape shape = x.value.shape();
      shape[second] = 1;
      const Operand places = Expand(Positions(x.value, static_cast<int64_t>(first)), shape);
      shape.erase(shape.begin() + static_cast<ptrdiff_t>(second));
      x.value = Reshape(
          Apply("GatherElements", {x.value, places}, {{"axis", static_cast<int64_t>(second)}}),
          shape);
      x.labels.erase(second, 1);
    }
  }
  return x;
}

Labelled SumAllBut(const Labelled& x, std::string_view needed) {
  Ints axes;
  for (int64_t axis = 0; axis < std::ssize(x.labels); ++axis) {
    if (!Has(needed, x.labels[axis])) axes.push_back(axis);
  }
  if (axes.empty()) return x;
  return {Apply("ReduceSum", {x.value, List(x.value, axes)}, {{"keepdims", 0}}),
          Filter(x.labels, [&](char c) { return Has(needed, c); })};
}

Shape SizesOf(const Labelled& x, std::string_view labels) {
  Shape sizes;
  for (const char label : labels) sizes.push_back(x.value.shape()[x.labels.find(label)]);
  return sizes;
}

Shape Joined(std::initializer_list<Shape> parts) {
  Shape shape;
  for (const Shape& part : parts) shape.insert(shape.end(), part.begin(), part.end());
  return shape;
}

Labelled Contract(Labelled a, Labelled b, const std::string& needed) {
  a = SumAllBut(a, needed + b.labels);
  b = SumAllBut(b, needed + a.labels);
  const std::string batch =
      Filter(a.labels, [&](char c) { return Has(b.labels, c) && Has(needed, c); });
  const std::string summed = Filter(a.labels, [&](char c) { return !Has(needed, c); });
  const std::string rows = Filter(a.labels, [&](char c) { return !Has(b.labels, c); });
  const std::string columns = Filter(b.labels, [&](char c) { return !Has(a.labels, c); });

  const Shape depth = BroadcastShapes(SizesOf(a, summed), SizesOf(b, summed));
  const Shape m = SizesOf(a, rows);
  const Shape n = SizesOf(b, columns);
  const Operand left =
      Expand(Arrange(a, batch + rows + summed).value, Joined({SizesOf(a, batch), m, depth}));
  const Operand right =
      Expand(Arrange(b, batch + summed + columns).value, Joined({SizesOf(b, batch), depth, n}));
  const Operand product =
      MatMul(Reshape(left, Joined({SizesOf(a, batch), {Product(m), Product(depth)}})),
             Reshape(right, Joined({SizesOf(b, batch), {Product(depth), Product(n)}})));
  return {Reshape(product, Joined({BroadcastShapes(SizesOf(a, batch), SizesOf(b, batch)), m, n})),
          batch + rows + columns};
}

Operand Einsum(const TypedNode& node, const Operands& inputs) {
  if (inputs.size() > kMostInputs) Unsupported("Einsum of over ", kMostInputs, " inputs");
  const std::string equation = absl::StrReplaceAll(node.Get<std::string>("equation"), {{" ", ""}});
  const size_t arrow = equation.find("->");
  const std::vector<std::string> terms = absl::StrSplit(equation.substr(0, arrow), ',');
  Require(terms.size() == inputs.size(), "the equation '", equation, "' does not have ",
          inputs.size(), " terms");

  std::vector<Labelled> operands;
  std::string all;
  int64_t broadcast_axes = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int64_t unnamed = inputs[i].rank() - std::ssize(ExpandEllipsis(terms[i], 0));
    const std::string labels = ExpandEllipsis(terms[i], unnamed);
    Require(std::ssize(labels) == inputs[i].rank(), "the term '", terms[i],
            "' does not suit the shape ", Dims{inputs[i].shape()});
    broadcast_axes = std::max(broadcast_axes, unnamed);
    all += labels;
    operands.push_back(TakeDiagonals({inputs[i], labels}));
  }
  std::string once = Filter(
      all, [&](char c) { return absl::ascii_isalpha(c) && std::ranges::count(all, c) == 1; });
  std::ranges::sort(once);
  const std::string result = ExpandEllipsis(
      arrow == std::string::npos ? "..." + once : equation.substr(arrow + 2), broadcast_axes);
  Require(std::ranges::all_of(
              result, [&](char c) { return Has(all, c) && std::ranges::count(result, c) == 1; }),
          "the result of '", equation, "' has a label that repeats or that no input has");

  Labelled total = operands[0];
  for (size_t i = 1; i < operands.size(); ++i) {
    std::string needed = result;
    for (size_t later = i + 1; later < operands.size(); ++later) needed += operands[later].labels;
    total = Contract(total, operands[i], needed);
  }
  return Arrange(SumAllBut(total, result), result).value;
}

}  // namespace

void DefineEinsum(OpRegistry& ops) {
  ops.Define("Einsum", 12)
      .Input("Inputs", kVariadic | kNumbers)
      .Output("Output")
      .Attribute("equation", AttributeKind::kString, kRequired)
      .Expand(Einsum)
      .InFloat32()
      .ComputedBy("MatMul");
}

}  // namespace sluice
