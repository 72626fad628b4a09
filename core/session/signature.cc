#include "core/session/signature.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include "core/error/error.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

bool Fits(const Tensor& tensor, const TensorSpec& spec);

// Exporters declare the shapes of items carelessly, and ONNX Runtime does not check them.
bool HoldsWhatIsDeclared(const Tensor& container, const TensorSpec& spec) {
  const std::span<const Tensor> items = container.items();
  if (container.dtype() == DType::kMap)
    return std::ranges::equal(items, spec.contents, {}, &Tensor::dtype, &TensorSpec::dtype);
  return std::ranges::all_of(items, [&](const Tensor& item) {
    return item.dtype() == DType::kMap ? Fits(item, spec.contents[0])
                                       : item.dtype() == spec.contents[0].dtype;
  });
}

bool Fits(const Tensor& tensor, const TensorSpec& spec) {
  if (tensor.dtype() != spec.dtype) return spec.optional && tensor.dtype() == DType::kNone;
  if (!spec.contents.empty()) return HoldsWhatIsDeclared(tensor, spec);
  return !spec.shape || std::ranges::equal(tensor.shape(), *spec.shape,
                                           [](int64_t size, const Dimension& dimension) {
                                             return dimension.size.value_or(size) == size;
                                           });
}

std::string DescribeValue(const Tensor& tensor) {
  const std::span<const Tensor> items = tensor.items();
  if (tensor.dtype() == DType::kMap)
    return absl::StrCat("map from ", items[0].dtype(), " to ", items[1].dtype());
  if (!items.empty()) return absl::StrCat("sequence of ", DescribeValue(items[0]));
  if (kContainers.contains(tensor.dtype())) return absl::StrCat(tensor.dtype());
  return absl::StrCat(tensor.dtype(), Dims{tensor.shape()});
}

const Tensor* Checked(const Tensor& tensor, const TensorSpec& spec) {
  if (Fits(tensor, spec)) return &tensor;
  Invalid("the input '", spec.name, "' is ", DescribeValue(tensor), ": expected ",
          DescribeType(spec));
}

std::string NamesOf(const std::vector<TensorSpec>& specs) {
  if (specs.empty()) return "none";
  return absl::StrJoin(specs, ", ", [](std::string* text, const TensorSpec& spec) {
    absl::StrAppend(text, "'", spec.name, "'");
  });
}

}  // namespace

Signature::Signature(const Graph& graph) : outputs_(graph.output_specs) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    (graph.values[graph.inputs[i]].constant ? optional_ : required_)
        .push_back(graph.input_specs[i]);
  }
  for (size_t i = 0; i < optional_.size(); ++i) optional_by_name_.emplace(optional_[i].name, i);
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_by_name_.emplace(outputs_[i].name, i);
  by_name_.resize(required_.size());
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::sort(by_name_, {},
                    [&](size_t i) -> const std::string& { return required_[i].name; });
}

Signature::Bound Signature::Bind(const Feeds& feeds) const {
  Bound bound = {.tensors = std::vector<const Tensor*>(required_.size())};
  auto next = by_name_.begin();
  const auto leave_out_while = [&](const auto& is_passed) {
    static const auto* const none = new Tensor(Tensor::None());
    for (; next != by_name_.end() && required_[*next].optional && is_passed(required_[*next].name);
         ++next)
      bound.tensors[*next] = none;
  };
  for (const auto& [name, tensor] : feeds) {
    leave_out_while([&](const std::string& input) { return input < name; });
    if (next != by_name_.end() && required_[*next].name == name) {
      bound.tensors[*next] = Checked(tensor, required_[*next]);
      ++next;
      continue;
    }
    const auto weight = optional_by_name_.find(name);
    if (weight == optional_by_name_.end()) RefuseNames(feeds);
    bound.tensors.push_back(Checked(tensor, optional_[weight->second]));
    bound.overridden.push_back(name);
  }
  leave_out_while([](const std::string&) { return true; });
  if (next != by_name_.end()) RefuseNames(feeds);
  return bound;
}

std::vector<const Tensor*> Signature::BindBuffers(const Feeds& buffers) const {
  std::vector<const Tensor*> bound(buffers.empty() ? 0 : outputs_.size());
  std::set<const void*> starts;
  for (const auto& [name, buffer] : buffers) {
    const auto output = outputs_by_name_.find(name);
    if (output == outputs_by_name_.end())
      Invalid("the model has no output named '", name, "': expected ", NamesOf(outputs_));
    bound[output->second] = &buffer;
    Require(!kBoxed.contains(buffer.dtype()), "the buffer for the output '", name, "' is ",
            buffer.dtype(), ": only numbers and bools can be written into one");
    if (buffer.size() == 0) continue;
    Require(!MayOverlapItself(buffer.layout()), "the buffer for the output '", name,
            "' overlaps itself");
    Require(starts.insert(buffer.data()).second, "the buffer for the output '", name,
            "' is also that of another output");
  }
  return bound;
}

void Signature::RefuseNames(const Feeds& feeds) const {
  for (const auto& [name, tensor] : feeds) {
    if (!optional_by_name_.contains(name) &&
        std::ranges::count(required_, name, &TensorSpec::name) == 0) {
      Invalid("the model has no input named '", name, "': expected ", NamesOf(required_));
    }
  }
  const auto missing = std::ranges::find_if(required_, [&](const TensorSpec& spec) {
    return !spec.optional && !feeds.contains(spec.name);
  });
  Invalid("the input '", missing->name, "' is missing: expected ", DescribeType(*missing));
}

bool Signature::HasLengths() const {
  const auto is_open = [](const Dimension& dimension) { return !dimension.size; };
  return std::ranges::any_of(required_, [&](const TensorSpec& spec) {
    return spec.shape && std::ranges::any_of(*spec.shape | std::views::drop(1), is_open);
  });
}

std::optional<std::vector<Tensor>> Signature::FixedInputs() const {
  std::vector<Tensor> tensors;
  for (const TensorSpec& spec : required_) {
    if (!spec.shape || spec.optional) return std::nullopt;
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
