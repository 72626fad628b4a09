// Concat has each part computed in its place if it can, and copies the others there.

#include <algorithm>
#include <cstring>

#include "core/elementwise/formula_loop.h"
#include "core/tensor/storage.h"
#include "kernels/stock/indexing/kernels.h"

namespace sluice {
namespace {

constexpr int64_t kShortRunBytes = 4096;

// One part's way into the output.
struct PartCopy {
  Input source;
  int64_t offset;
  int64_t bytes;

  // None for a short run of bytes, of which there may be thousands.
  std::shared_ptr<const FormulaLoop> loop;
};

}  // namespace

Kernel MakeConcat(const ops::Concat& op, KernelBuilder& builder) {
  const auto& [dtype, shape] = op.outputs[0];
  const Operand largest = std::ranges::max(op.parts, {}, &Operand::size);
  if (!builder.ProduceAtDestination())
    builder.Produce(Ordered(dtype, shape, AxisOrder(builder.layout(largest))));

  std::vector<PartCopy> copies;
  Layout target = builder.output();
  int64_t offset = 0;
  for (const Operand part : op.parts) {
    if (part.size() == 0) continue;
    PartCopy copy = {builder.Read(part), offset, part.bytes()};
    target.shape = part.shape();
    offset += part.shape()[op.axis] * target.strides[op.axis] * SizeOf(dtype);
    if (builder.Embed(copy.source, target, copy.offset)) continue;
    const Layout& source = builder.layout(copy.source);
    if (copy.bytes > kShortRunBytes || !IsContiguous(source) || !IsContiguous(target))
      copy.loop = std::make_shared<const FormulaLoop>(source, target);
    copies.push_back(std::move(copy));
  }
  if (copies.empty()) builder.Describe("computed in place");
  return [copies = std::move(copies)](const Call& call) {
    for (const PartCopy& copy : copies) {
      if (call.input(copy.source) == call.output() + copy.offset) continue;  // A growing cache.
      if (copy.loop) {
        copy.loop->Run(call.input(copy.source), call.output() + copy.offset, call.team);
      } else {
        std::memcpy(call.output() + copy.offset, call.input(copy.source), copy.bytes);
      }
    }
  };
}

}  // namespace sluice
