#include "core/session/signature.h"

#include <algorithm>
#include <numeric>

#include "core/error/error.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

bool Fits(const Tensor& tensor, const TensorSpec& spec) {
  if (tensor.dtype() != spec.dtype) return false;
  return !spec.shape || std::ranges::equal(tensor.shape(), *spec.shape,
                                           [](int64_t size, const Dimension& dimension) {
                                             return dimension.size.value_or(size) == size;
                                           });
}

const Tensor* Checked(const Tensor& tensor, const TensorSpec& spec) {
  if (Fits(tensor, spec)) return &tensor;
  Invalid("the input '", spec.name, "' is ", tensor.dtype(), Dims{tensor.shape()}, ": expected ",
          DescribeType(spec));
}

}  // namespace

Signature::Signature(const Graph& graph) : outputs_(graph.output_specs) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    (graph.values[graph.inputs[i]].constant ? optional_ : required_)
        .push_back(graph.input_specs[i]);
  }
  by_name_.resize(required_.size());
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::sort(by_name_, {},
                    [&](size_t i) -> const std::string& { return required_[i].name; });
}

Signature::Bound Signature::Bind(const Feeds& feeds) const {
  Bound bound = {.tensors = std::vector<const Tensor*>(required_.size())};
  auto next = by_name_.begin();
  for (const auto& [name, tensor] : feeds) {
    if (next != by_name_.end() && required_[*next].name == name) {
      bound.tensors[*next] = Checked(tensor, required_[*next]);
      ++next;
      continue;
    }
    const auto weight = std::ranges::find(optional_, name, &TensorSpec::name);
    if (weight == optional_.end()) RefuseNames(feeds);
    bound.tensors.push_back(Checked(tensor, *weight));
    bound.overridden.push_back(name);
  }
  if (next != by_name_.end()) RefuseNames(feeds);
  return bound;
}

void Signature::RefuseNames(const Feeds& feeds) const {
  for (const auto& [name, tensor] : feeds) {
    if (std::ranges::count(required_, name, &TensorSpec::name) > 0 ||
        std::ranges::count(optional_, name, &TensorSpec::name) > 0) {
      continue;
    }
    Invalid("the model has no input named '", name, "': expected ",
            required_.empty()
                ? "none"
                : absl::StrJoin(required_, ", ", [](std::string* text, const TensorSpec& spec) {
                    absl::StrAppend(text, "'", spec.name, "'");
                  }));
  }
  const auto missing = std::ranges::find_if(
      required_, [&](const TensorSpec& spec) { return !feeds.contains(spec.name); });
  Invalid("the input '", missing->name, "' is missing: expected ", DescribeType(*missing));
}

std::optional<std::vector<Tensor>> Signature::FixedInputs() const {
  std::vector<Tensor> tensors;
  for (const TensorSpec& spec : required_) {
    if (!spec.shape) return std::nullopt;
    Shape shape;
    for (const Dimension& dimension : *spec.shape) {
      if (!dimension.size) return std::nullopt;
      shape.push_back(*dimension.size);
    }
    CheckShape(shape);
    tensors.push_back(Borrow(Contiguous(spec.dtype, std::move(shape)), nullptr));
  }
  return tensors;
}

}  // namespace sluice
