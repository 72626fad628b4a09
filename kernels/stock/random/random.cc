#include "kernels/stock/random/random.h"

#include <atomic>
#include <bit>
#include <random>

#include "core/elementwise/copy.h"
#include "core/ops/standard/generators.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// With a seed, a plan's first run, its second and so on are the same in every process.
Kernel MakeRandom(const ops::Random& op, KernelBuilder& builder) {
  return [seed = op.seed ? std::bit_cast<uint32_t>(*op.seed) : std::random_device()(),
          runs = std::make_shared<std::atomic<uint32_t>>(),
          normal = op.distribution == ops::Random::Distribution::kNormal, offset = op.offset,
          scale = op.scale, layout = builder.output()](const Call& call) {
    std::seed_seq seeds = {seed, (*runs)++};
    std::mt19937 random(seeds);
    std::normal_distribution<float> gaussian;
    std::uniform_real_distribution<float> uniform;
    const Tensor values = NewTensor(DType::kFloat64, layout.shape);
    for (double& value : values.values<double>())
      value = offset + scale * (normal ? gaussian(random) : uniform(random));
    CopyInto(values, Borrow(layout, call.output()), call.team);
  };
}

}  // namespace

void OfferRandom(Backend& backend) { backend.Offer("Mersenne Twister", MakeRandom); }

}  // namespace sluice
