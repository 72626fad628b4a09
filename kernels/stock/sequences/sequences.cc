#include "kernels/stock/sequences/sequences.h"

#include "core/elementwise/copy.h"
#include "core/ops/standard/sequences.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

using Tensors = std::vector<Tensor>;

// `size` places of an axis. Without the axis, the size is 1.
Tensor PartOf(const Tensor& whole, int64_t axis, int64_t start, int64_t size, bool keeps_axis) {
  View view = {whole.layout()};
  SliceAxis(view, axis, start, start + size, 1);
  if (!keeps_axis) {
    view.layout.shape.erase(view.layout.shape.begin() + axis);
    view.layout.strides.erase(view.layout.strides.begin() + axis);
  }
  return ViewOf(whole, std::move(view));
}

Tensors Splice(const ops::Splice& op, DynamicContext& /*context*/) {
  Tensors items;
  items.reserve(op.before.size() + op.inserted.size() + op.after.size());
  items.insert(items.end(), op.before.begin(), op.before.end());
  for (const Operand item : op.inserted) items.push_back(item.values());
  items.insert(items.end(), op.after.begin(), op.after.end());
  return {NewSequence(std::move(items))};
}

Tensors Lookup(const ops::Lookup& op, DynamicContext& /*context*/) { return {op.found}; }

Tensors Split(const ops::SplitToSequence& op, DynamicContext& /*context*/) {
  const Tensor& data = op.data.values();
  Tensors parts;
  int64_t start = 0;
  for (const int64_t size : op.sizes) {
    parts.push_back(PartOf(data, op.axis, start, size, op.keeps_axis));
    start += size;
  }
  return {NewSequence(std::move(parts))};
}

Tensors Join(const ops::ConcatFromSequence& op, DynamicContext& context) {
  const Tensor joined = NewTensor(op.items[0].dtype(), op.shape);
  int64_t start = 0;
  for (const Tensor& item : op.items) {
    const int64_t size = op.new_axis ? 1 : item.shape()[op.axis];
    CopyInto(item, PartOf(joined, op.axis, start, size, !op.new_axis), context.team());
    start += size;
  }
  return {Owned(joined)};
}

Tensors Map(const ops::SequenceMap& op, DynamicContext& context) {
  std::vector<Tensors> collected(op.body.graph->outputs.size());
  int64_t bytes = 0;
  for (int64_t place = 0; place < op.length; ++place) {
    Tensors arguments;
    for (const Operand input : op.inputs) {
      const Tensor& value = input.values();
      arguments.push_back(value.dtype() == DType::kSequence ? value.items()[place] : value);
    }
    Tensors results = context.Run(op.body, std::move(arguments));
    for (size_t i = 0; i < results.size(); ++i) {
      CheckAllocation(bytes += BytesOf(results[i].layout()));
      collected[i].push_back(std::move(results[i]));
    }
  }
  Tensors sequences;
  for (Tensors& items : collected) sequences.push_back(NewSequence(std::move(items)));
  return sequences;
}

}  // namespace

void OfferSequences(Backend& backend) {
  backend.Offer("splice", Splice);
  backend.Offer("lookup", Lookup);
  backend.Offer("split", Split);
  backend.Offer("join", Join);
  backend.Offer("map", Map);
}

}  // namespace sluice
