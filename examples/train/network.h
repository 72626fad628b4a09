// A classifier with one hidden layer, which learns by stochastic gradient descent.

#pragma once

#include <cstdint>
#include <random>

#include "absl/status/statusor.h"
#include "core/eager/eager.h"
#include "examples/train/mnist.h"

namespace train {

struct Layer {
  sluice::Tensor weights;  // [outputs, inputs]
  sluice::Tensor bias;     // [outputs]
};

class Network {
 public:
  static constexpr int64_t kHidden = 256;

  static absl::StatusOr<Network> Create(int64_t pixels, std::mt19937& random,
                                        const sluice::eager::KernelOptions& kernels);

  // Takes one step down the gradient of the batch's mean cross-entropy, and returns that loss.
  absl::StatusOr<float> Learn(const Examples& batch, float rate);

  // The share of them that it gets right.
  absl::StatusOr<double> Accuracy(const Examples& examples) const;

 private:
  struct Activations {
    sluice::Tensor hidden;
    sluice::Tensor scores;
  };

  absl::StatusOr<Activations> Forward(const sluice::Tensor& images) const;
  sluice::eager::Result Apply(const Layer& layer, const sluice::Tensor& inputs) const;
  absl::Status Correct(Layer& layer, const sluice::Tensor& inputs, const sluice::Tensor& errors);

  Layer hidden_;
  Layer output_;
  sluice::Tensor one_hot_;  // Row i has a 1 in column i.
  sluice::eager::KernelOptions kernels_;
};

}  // namespace train
