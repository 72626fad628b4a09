// Classifies a digit on threads that the program already has. Sluice and oneDNN start none.
//
//   tools/bazel run --config=mkl_threadpool //examples/host_pool

#include <Eigen/ThreadPool>
#include <algorithm>
#include <iostream>

#include "absl/status/status_macros.h"
#include "core/formats/tensor_files.h"
#include "core/session/session.h"

namespace {

// Any executor will do: it only has to run a task at some time.
class LentPool final : public sluice::HostPool {
 public:
  explicit LentPool(std::shared_ptr<Eigen::ThreadPoolInterface> pool) : pool_(std::move(pool)) {}

  int NumThreads() const override { return pool_->NumThreads(); }
  void Schedule(std::function<void()> task) override { pool_->Schedule(std::move(task)); }

 private:
  std::shared_ptr<Eigen::ThreadPoolInterface> pool_;
};

absl::StatusOr<int64_t> Classify(std::shared_ptr<Eigen::ThreadPoolInterface> pool) {
  ABSL_RETURN_IF_ERROR(
      sluice::ConfigureThreads({.pool = std::make_shared<LentPool>(std::move(pool))}));
  ABSL_ASSIGN_OR_RETURN(const sluice::Session session,
                        sluice::Session::Load("examples/digits/digits.onnx"));
  ABSL_ASSIGN_OR_RETURN(const sluice::Tensor image,
                        sluice::LoadTensor("examples/digits/seven.npy"));
  ABSL_ASSIGN_OR_RETURN(const std::vector<sluice::Tensor> outputs, session.Run({{"image", image}}));
  const std::span<float> probabilities = outputs[0].values<float>();
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  const absl::StatusOr<int64_t> digit = Classify(std::make_shared<Eigen::ThreadPool>(3));
  if (!digit.ok()) {
    std::cerr << digit.status().message() << '\n';
    return 2;
  }
  std::cout << "the digit is " << *digit << '\n';
  return *digit == 7 ? 0 : 1;
}
