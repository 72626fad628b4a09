#include "core/session/session.h"

#include "core/formats/onnx_reader.h"
#include "core/session/model.h"

namespace sluice {

absl::StatusOr<Session> Session::Load(const std::filesystem::path& path,
                                      const SessionOptions& options) {
  return Catching([&] {
    return Session(std::make_shared<Model>([&] { return ReadOnnxModel(path); }, options));
  });
}

absl::StatusOr<Session> Session::LoadFromMemory(std::string_view bytes,
                                                const SessionOptions& options) {
  return Catching([&] {
    return Session(std::make_shared<Model>([&] { return ParseOnnxModel(bytes); }, options));
  });
}

const std::vector<TensorSpec>& Session::inputs() const { return model_->signature().required(); }

const std::vector<TensorSpec>& Session::optional_inputs() const {
  return model_->signature().optional();
}

const std::vector<TensorSpec>& Session::outputs() const { return model_->signature().outputs(); }

const ModelMetadata& Session::metadata() const { return model_->metadata(); }

absl::StatusOr<std::vector<Tensor>> Session::Run(const Feeds& feeds,
                                                 const RunOptions& options) const {
  return Catching([&] { return model_->Run(feeds, options); });
}

absl::StatusOr<std::vector<NodeReport>> Session::Explain(const Feeds& feeds) const {
  return Catching([&] {
    std::vector<NodeReport> steps;
    model_->Run(feeds, {.observer = [&](const NodeEvent& event) { steps.push_back(event.node); }});
    return steps;
  });
}

CacheStats Session::cache_stats() const { return model_->cache_stats(); }

void Session::Trim() const { model_->Trim(); }

}  // namespace sluice
