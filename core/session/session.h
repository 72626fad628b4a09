// Runs an ONNX model.
//
//   ABSL_ASSIGN_OR_RETURN(const Session session, Session::Load("digits.onnx", {.threads = 2}));
//   ABSL_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, session.Run({{"image", image}}));
//
// Any number of threads may use one session at once. Copies of a Session are the same session.

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/backend/precision.h"
#include "core/graph/metadata.h"
#include "core/plan/report.h"
#include "core/session/custom_op.h"
#include "core/tensor/tensor.h"
#include "core/tensor/tensor_spec.h"
#include "core/threading/threads.h"

namespace sluice {

struct SessionOptions {
  // Unset: ENABLE_ONEDNN_OPTS, then the variant's default.
  std::optional<bool> onednn;
  Placement placement = Placement::kAuto;

  // Op types and node names that oneDNN may not run.
  std::vector<std::string> stock_only;

  // The most threads that compute for this session at once, over all callers. Unset: the budget.
  std::optional<int> threads;

  // The most independent branches that run side by side, within `threads`. Unset: as many as
  // are expected to help.
  std::optional<int> inter_op;

  bool flush_denormals = false;

  // The ceiling on what is kept for the shapes and the sets of overridden weights seen before.
  int64_t cache_bytes = int64_t{128} << 20;

  std::vector<CustomOp> custom_ops;

  Precision precision = Precision::kHigh;

  // A file from `sluice tune`, whose times then place the steps. One for another CPU, thread count
  // or precision is ignored, with a warning.
  std::filesystem::path tuning;

  // Called while the session loads. Unset: warnings go to standard error.
  std::function<void(std::string_view)> warn;
};

// Inputs by name, with any strides. They are read in place and never written.
using Feeds = std::map<std::string, Tensor, std::less<>>;

struct RunOptions {
  RunLimits limits;
  Observer observer;

  // Buffers of the caller's for some outputs, by name. Each has its output's type and shape, and
  // any strides. It may overlap an input: a cache grows in place if its past is the start of the
  // buffer for its present. A run that fails may have written a part.
  std::map<std::string, Tensor, std::less<>> out;
};

class Model;

class Session {
 public:
  static absl::StatusOr<Session> Load(const std::filesystem::path& path,
                                      const SessionOptions& options = {});

  // From the contents of a model's file, which are needed during the call only. A model with
  // external weights is refused, as there is no folder to find them in.
  static absl::StatusOr<Session> LoadFromMemory(std::string_view bytes,
                                                const SessionOptions& options = {});

  // Those that must be fed, unless their type is optional.
  const std::vector<TensorSpec>& inputs() const;

  // Weights that the model also lists as inputs. Feeding one overrides it.
  const std::vector<TensorSpec>& optional_inputs() const;

  const std::vector<TensorSpec>& outputs() const;

  const ModelMetadata& metadata() const;

  // Returns tensors in the order of outputs(). Those that have no buffer are new and contiguous.
  absl::StatusOr<std::vector<Tensor>> Run(const Feeds& feeds, const RunOptions& options = {}) const;

  // Runs once, and returns the steps that ran.
  absl::StatusOr<std::vector<NodeReport>> Explain(const Feeds& feeds) const;

  CacheStats cache_stats() const;

  // Frees the plans and workspaces that no run is using, and all but one form of each weight.
  void Trim() const;

 private:
  explicit Session(std::shared_ptr<Model> model) : model_(std::move(model)) {}

  std::shared_ptr<Model> model_;
};

}  // namespace sluice
