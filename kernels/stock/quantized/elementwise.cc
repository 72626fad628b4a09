// Elementwise work that ends in bytes.

#include <numeric>

#include "core/elementwise/formula_loop.h"
#include "core/ops/elementwise.h"
#include "core/tensor/storage.h"
#include "kernels/stock/quantized/families.h"
#include "kernels/stock/quantized/scaling.h"

namespace sluice {
namespace {

constexpr Cost kSumOfOne = {.cycles = 0.3, .bytes = 3};
constexpr Cost kLookupOfOne = {.cycles = 0.7, .bytes = 2};

// Reads `x` densely in the order in which it lies, and has output 0 lie alike.
Input ReadAsItLies(Operand x, KernelBuilder& builder) {
  builder.Produce(DenseAsItLies(x, builder.output().dtype, builder));
  return builder.Read(x, DenseAsItLies(x, x.dtype(), builder));
}

Estimate EstimateQuantize(const Elementwise& op) { return {CostOfQuantizing(op.inputs[0].size())}; }

Kernel MakeQuantize(const Elementwise& op, KernelBuilder& builder) {
  return [x = ReadAsItLies(op.inputs[0], builder), count = op.inputs[0].size(),
          steps = StepsInput({op.inputs[1], op.inputs[2]}, op.outputs[0].dtype, builder),
          loops = FindRoundingLoops()](const Call& call) {
    Quantize(call.input<float>(x), count, steps.Get(call), call.output(), loops, call.team);
  };
}

Estimate EstimateDynamicQuantize(const ops::DynamicQuantize& op) {
  return {CostOfQuantizing(op.x.size()) + Cost{.bytes = static_cast<double>(op.x.bytes())}};
}

Kernel MakeDynamicQuantize(const ops::DynamicQuantize& op, KernelBuilder& builder) {
  return [x = ReadAsItLies(op.x, builder), count = op.x.size(),
          loops = FindRoundingLoops()](const Call& call) {
    const Steps steps =
        QuantizeDynamically(call.input<float>(x), count, call.output(), loops, call.team);
    *call.output<float>(1) = steps.scale;
    *call.output<uint8_t>(2) = static_cast<uint8_t>(steps.zero);
  };
}

Estimate EstimateSum(const ops::QuantizedSum& op) {
  return {.work = kSumOfOne * static_cast<double>(op.addends[0].values.size()),
          .precision = "int8"};
}

Kernel MakeSum(const ops::QuantizedSum& op, KernelBuilder& builder) {
  const auto& [first, second] = op.addends;
  const DType dtype = op.outputs[0].dtype;
  const std::array values = {ReadAsItLies(first.values, builder),
                             builder.Read(second.values, builder.output())};
  if (!builder.Overwrite(values[0])) builder.Overwrite(values[1]);
  return [values, count = first.values.size(), clamp = op.clamp, loops = FindRoundingLoops(),
          steps = std::array{StepsInput(first.quantization, dtype, builder),
                             StepsInput(second.quantization, dtype, builder),
                             StepsInput(op.result, dtype, builder)}](const Call& call) {
    const Steps result = steps[2].Get(call);
    call.team.ParallelFor(count, kSumOfOne, [&](int64_t begin, int64_t end) {
      loops.add({call.input(values[0]) + begin, steps[0].Get(call)},
                {call.input(values[1]) + begin, steps[1].Get(call)}, end - begin,
                InSteps(clamp, result), result, call.output() + begin);
    });
  };
}

bool Varies(Operand x) { return !x.is_constant() || x.size() != 1; }

// Any formula from one byte to another, such as an activation between its two conversions.
Estimate EstimateLookup(const Elementwise& op) {
  const auto source = std::ranges::find_if(op.inputs, Varies);
  if (!kBytes.contains(op.outputs[0].dtype) || std::ranges::count_if(op.inputs, Varies) != 1 ||
      !kBytes.contains(source->dtype()) || source->shape() != op.outputs[0].shape) {
    return Decline("it maps one byte to another");
  }
  return {.work = kLookupOfOne * static_cast<double>(source->size()), .precision = "int8"};
}

Kernel MakeLookup(const Elementwise& op, KernelBuilder& builder) {
  std::array<uint8_t, 256> bytes;
  std::iota(bytes.begin(), bytes.end(), 0);
  const Shape shape = {std::ssize(bytes)};
  std::vector<Layout> layouts = {Contiguous(op.outputs[0].dtype, shape)};
  std::vector<const void*> arguments;
  for (const Operand input : op.inputs) {
    layouts.push_back({input.dtype(), shape, {Varies(input) ? 1 : 0}});
    arguments.push_back(Varies(input) ? bytes.data() : input.values().data());
  }
  std::array<uint8_t, 256> table;
  FormulaLoop(op.formula, layouts).Run(arguments, table.data(), builder.team());

  const Operand source = *std::ranges::find_if(op.inputs, Varies);
  const Input input = ReadAsItLies(source, builder);
  builder.Overwrite(input);
  return [table, input, count = source.size()](const Call& call) {
    call.team.ParallelFor(count, kLookupOfOne, [&](int64_t begin, int64_t end) {
      std::transform(call.input<uint8_t>(input) + begin, call.input<uint8_t>(input) + end,
                     call.output<uint8_t>() + begin, [&](uint8_t byte) { return table[byte]; });
    });
  };
}

}  // namespace

void OfferQuantizedElementwise(Backend& backend) {
  backend.Offer<Elementwise>({.name = "quantise",
                              .estimate = EstimateQuantize,
                              .make = MakeQuantize,
                              .traits = {.ops = {"QuantizeLinear"}}});
  // Only a chain, which is no one op, takes longer than looking it up.
  backend.Offer<Elementwise>({.name = "table of bytes",
                              .estimate = EstimateLookup,
                              .make = MakeLookup,
                              .traits = {.ops = {""}}});
  backend.Offer<ops::DynamicQuantize>({.name = "quantise dynamically",
                                       .estimate = EstimateDynamicQuantize,
                                       .make = MakeDynamicQuantize});
  backend.Offer<ops::QuantizedSum>({.name = "8-bit sum", .estimate = EstimateSum, .make = MakeSum});
}

}  // namespace sluice
