#include "examples/train/network.h"

#include <cmath>
#include <vector>

#include "absl/status/status_macros.h"

namespace train {
namespace {

namespace eager = sluice::eager;
using sluice::Tensor;

// Uniform within 1 / √inputs. The standard's distributions differ between libraries; this does not.
absl::StatusOr<Layer> RandomLayer(int64_t inputs, int64_t outputs, std::mt19937& random) {
  Layer layer;
  ABSL_ASSIGN_OR_RETURN(layer.weights,
                        Tensor::Allocate(sluice::DType::kFloat32, {outputs, inputs}));
  for (float& weight : layer.weights.values<float>())
    weight = (random() * 0x1p-31 - 1) / std::sqrt(inputs);
  ABSL_ASSIGN_OR_RETURN(layer.bias, Tensor::FromValues({outputs}, std::vector<float>(outputs)));
  return layer;
}

eager::Result Identity(int64_t size) {
  std::vector<float> values(size * size);
  for (int64_t i = 0; i < size; ++i) values[i * size + i] = 1;
  return Tensor::FromValues({size, size}, values);
}

}  // namespace

absl::StatusOr<Network> Network::Create(int64_t pixels, std::mt19937& random,
                                        const eager::KernelOptions& kernels) {
  Network network;
  ABSL_ASSIGN_OR_RETURN(network.hidden_, RandomLayer(pixels, kHidden, random));
  ABSL_ASSIGN_OR_RETURN(network.output_, RandomLayer(kHidden, kDigits, random));
  ABSL_ASSIGN_OR_RETURN(network.one_hot_, Identity(kDigits));
  network.kernels_ = kernels;
  return network;
}

absl::StatusOr<float> Network::Learn(const Examples& batch, float rate) {
  const auto count = static_cast<float>(batch.count());
  ABSL_ASSIGN_OR_RETURN((const auto [hidden, scores]), Forward(batch.images));

  // The loss is minus the logarithm of the probability that the right digit gets.
  ABSL_ASSIGN_OR_RETURN(const Tensor logs, eager::LogSoftmax(scores, -1, kernels_));
  ABSL_ASSIGN_OR_RETURN(const Tensor targets, eager::Gather(one_hot_, batch.labels));
  ABSL_ASSIGN_OR_RETURN(const Tensor right_logs, eager::Mul(logs, targets));
  ABSL_ASSIGN_OR_RETURN(const Tensor total, eager::Sum(right_logs));

  // Its gradient by the scores is the probabilities less the targets. All that follows is linear
  // in these errors, so the rate is applied here, to the smallest tensor.
  ABSL_ASSIGN_OR_RETURN(Tensor errors, eager::Exp(logs));
  ABSL_ASSIGN_OR_RETURN(errors, eager::Sub(errors, targets));
  ABSL_ASSIGN_OR_RETURN(errors, eager::Mul(errors, Tensor::Scalar(rate / count)));

  // Back through the output layer, and through Relu, whose slope is the sign of its result.
  ABSL_ASSIGN_OR_RETURN(Tensor hidden_errors, eager::MatMul(errors, output_.weights, kernels_));
  ABSL_ASSIGN_OR_RETURN(const Tensor slopes, eager::Sign(hidden));
  ABSL_ASSIGN_OR_RETURN(hidden_errors, eager::Mul(hidden_errors, slopes, {.into = hidden_errors}));

  ABSL_RETURN_IF_ERROR(Correct(output_, hidden, errors));
  ABSL_RETURN_IF_ERROR(Correct(hidden_, batch.images, hidden_errors));
  return -total.values<float>()[0] / count;
}

absl::StatusOr<double> Network::Accuracy(const Examples& examples) const {
  ABSL_ASSIGN_OR_RETURN(const Activations activations, Forward(examples.images));
  ABSL_ASSIGN_OR_RETURN(const Tensor guesses, eager::ArgMax(activations.scores, {.axes = {{1}}}));
  ABSL_ASSIGN_OR_RETURN(const Tensor right, eager::Equal(guesses, examples.labels));
  ABSL_ASSIGN_OR_RETURN(const Tensor share, eager::Mean(right));
  return share.values<double>()[0];
}

absl::StatusOr<Network::Activations> Network::Forward(const Tensor& images) const {
  ABSL_ASSIGN_OR_RETURN(Tensor hidden, Apply(hidden_, images));
  ABSL_ASSIGN_OR_RETURN(hidden, eager::Relu(hidden, {.into = hidden}));
  ABSL_ASSIGN_OR_RETURN(const Tensor scores, Apply(output_, hidden));
  return Activations{hidden, scores};
}

// inputs · weightsᵀ + bias. A transpose is a view, and moves nothing.
eager::Result Network::Apply(const Layer& layer, const Tensor& inputs) const {
  ABSL_ASSIGN_OR_RETURN(const Tensor transposed, eager::Permute(layer.weights, {1, 0}));
  ABSL_ASSIGN_OR_RETURN(const Tensor product, eager::MatMul(inputs, transposed, kernels_));
  return eager::Add(product, layer.bias, {.into = product});
}

// weights -= errorsᵀ · inputs, and bias -= the errors of the whole batch.
absl::Status Network::Correct(Layer& layer, const Tensor& inputs, const Tensor& errors) {
  ABSL_ASSIGN_OR_RETURN(const Tensor transposed, eager::Permute(errors, {1, 0}));
  ABSL_ASSIGN_OR_RETURN(const Tensor step, eager::MatMul(transposed, inputs, kernels_));
  ABSL_RETURN_IF_ERROR(eager::Sub(layer.weights, step, {.into = layer.weights}).status());
  ABSL_ASSIGN_OR_RETURN(const Tensor shift, eager::Sum(errors, {.axes = {{0}}}));
  return eager::Sub(layer.bias, shift, {.into = layer.bias}).status();
}

}  // namespace train
