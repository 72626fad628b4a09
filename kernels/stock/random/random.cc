// Each kernel draws on one thread, so that a seed gives the same numbers on any team. It computes
// in float64, and leaves the conversions to the plan.

#include "kernels/stock/random/random.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/ops/standard/random.h"

namespace sluice {
namespace {

Input ReadFloat64(Operand x, KernelBuilder& builder) {
  return builder.Read(x, Contiguous(DType::kFloat64, x.shape()));
}

// Returns how many elements output 0 has.
size_t ProduceFloat64(KernelBuilder& builder) {
  builder.Produce(Contiguous(DType::kFloat64, builder.output().shape));
  return Product(builder.output().shape);
}

double LargestBelowOne(DType dtype) {
  if (dtype == DType::kBFloat16) return 1 - 0x1p-8;
  if (dtype == DType::kFloat16) return 1 - 0x1p-11;
  return 1 - 0x1p-24;
}

Kernel MakeRandom(const ops::Random& op, KernelBuilder& builder) {
  const bool normal = op.distribution == ops::Random::Distribution::kNormal;
  // Models count on a uniform number never to be 1, even once it is rounded.
  const double ceiling = normal ? HUGE_VAL : LargestBelowOne(op.outputs[0].dtype);
  return [count = ProduceFloat64(builder), seeds = op.seeds, normal, ceiling, offset = op.offset,
          scale = op.scale](const Call& call) {
    std::seed_seq both = {seeds->node, seeds->runs++};
    std::mt19937 engine(both);
    std::normal_distribution<float> gaussian;
    std::uniform_real_distribution<float> uniform;
    for (double& value : std::span(call.output<double>(), count))
      value =
          offset + scale * std::min<double>(normal ? gaussian(engine) : uniform(engine), ceiling);
  };
}

Kernel MakeBernoulli(const ops::Bernoulli& op, KernelBuilder& builder) {
  return [chances = ReadFloat64(op.chances, builder), count = ProduceFloat64(builder),
          stream = op.stream](const Call& call) {
    const std::span values(call.output<double>(), count);
    stream->DrawUniform(values);
    for (size_t i = 0; i < count; ++i)
      values[i] = values[i] < call.input<double>(chances)[i] ? 1 : 0;
  };
}

// Replaces each uniform draw with the class that it falls to. `bounds` is room for each class.
void ChooseClasses(std::span<const double> logits, std::span<double> bounds,
                   std::span<double> draws) {
  const double largest = std::ranges::max(logits);
  double total = 0;
  for (size_t i = 0; i < logits.size(); ++i) bounds[i] = total += std::exp(logits[i] - largest);
  Require(!std::isnan(total), "a row of the input has NaN, or its largest value is infinite");
  for (double& bound : bounds) bound /= total;
  for (double& draw : draws)
    draw = static_cast<double>(std::ranges::upper_bound(bounds, draw) - bounds.begin());
}

Kernel MakeMultinomial(const ops::Multinomial& op, KernelBuilder& builder) {
  const size_t classes = op.logits.shape()[1];
  const size_t samples = op.outputs[0].shape[1];
  return [logits = ReadFloat64(op.logits, builder), count = ProduceFloat64(builder),
          scratch = builder.ReserveScratch(8 * op.logits.shape()[1]), stream = op.stream, classes,
          samples](const Call& call) {
    const std::span draws(call.output<double>(), count);
    stream->DrawUniform(draws);
    for (size_t row = 0; row < count / samples; ++row) {
      ChooseClasses({call.input<double>(logits) + row * classes, classes},
                    {reinterpret_cast<double*>(call.scratch + scratch), classes},
                    draws.subspan(row * samples, samples));
    }
  };
}

Kernel MakeDropout(const ops::Dropout& op, KernelBuilder& builder) {
  return [data = ReadFloat64(op.data, builder), count = ProduceFloat64(builder), stream = op.stream,
          ratio = op.ratio](const Call& call) {
    const std::span values(call.output<double>(), count);
    bool* const kept = call.output<bool>(1);
    stream->DrawUniform(values);
    for (size_t i = 0; i < count; ++i) {
      kept[i] = values[i] >= ratio;
      values[i] = call.input<double>(data)[i] * (kept[i] ? 1 / (1 - ratio) : 0);
    }
  };
}

}  // namespace

void OfferRandom(Backend& backend) {
  backend.Offer("Mersenne Twister", MakeRandom);
  backend.Offer("Mersenne Twister", MakeBernoulli);
  backend.Offer("Mersenne Twister", MakeMultinomial);
  backend.Offer("Mersenne Twister", MakeDropout);
}

}  // namespace sluice
