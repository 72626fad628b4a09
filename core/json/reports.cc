#include "core/json/reports.h"

#include <vector>

#include "core/json/json.h"

namespace sluice {
namespace {

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json ToJson(const NodeReport& node) {
  Json candidates = Json::array();
  for (const CandidateReport& candidate : node.candidates) {
    candidates.push_back({{"backend", candidate.backend},
                          {"kernel", candidate.kernel},
                          {"cost", candidate.cost ? Json(*candidate.cost) : Json()},
                          {"declined", TextOrNull(candidate.declined)}});
  }
  return {{"name", node.name},
          {"op", node.op},
          {"backend", node.backend},
          {"kernel", node.kernel},
          {"reason", node.reason},
          {"fused", node.fused},
          {"precision", TextOrNull(node.precision)},
          {"candidates", candidates}};
}

}  // namespace

std::string InfoJson(const RuntimeInfo& info) {
  const std::vector<std::string> macros(info.onednn.macros.begin(), info.onednn.macros.end());
  return Dump({{"variant", info.onednn.variant},
               {"macros", macros},
               {"threading", info.threads.runtime},
               {"onednn",
                {{"built", info.onednn.built},
                 {"enabled", info.onednn_switch.enabled},
                 {"reason", info.onednn_switch.reason}}},
               {"threads",
                {{"budget", info.threads.budget},
                 {"source", info.threads.budget_source},
                 {"spin_us", info.threads.spin.count()},
                 {"parallel_threshold_ns", info.threads.parallel_threshold.count()}}},
               {"isa", info.isa},
               {"cpu_class", info.cpu_class}});
}

std::string ExplainJson(std::span<const NodeReport> steps) {
  Json nodes = Json::array();
  for (const NodeReport& step : steps) nodes.push_back(ToJson(step));
  return Dump({{"nodes", nodes}});
}

}  // namespace sluice
