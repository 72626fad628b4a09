// info, ops and explain.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "core/error/error.h"
#include "core/session/info.h"

namespace sluice::cli {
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

std::string CostText(const CandidateReport& candidate) {
  return candidate.cost ? absl::StrFormat("%.2f", *candidate.cost) : "";
}

// The step, and under it the candidates that did not get it.
void AddRows(const NodeReport& node, Table& table) {
  const std::string fused =
      node.fused.empty() ? "" : absl::StrCat(" +", node.fused.size(), " fused");
  table.push_back({node.name, node.op + fused, node.backend, node.kernel, node.precision,
                   node.candidates.empty() ? "" : CostText(node.candidates[0]), node.reason});
  for (size_t i = 1; i < node.candidates.size(); ++i) {
    const CandidateReport& loser = node.candidates[i];
    table.push_back({"", loser.cost ? "  lost:" : "  declined:", loser.backend, loser.kernel, "",
                     CostText(loser), loser.declined});
  }
}

}  // namespace

ExitStatus Info(const Arguments& arguments) {
  const RuntimeInfo info = OrThrow(GetRuntimeInfo(arguments.session.onednn));
  const std::vector<std::string> macros(info.onednn.macros.begin(), info.onednn.macros.end());
  if (arguments.json) {
    Print({{"variant", info.onednn.variant},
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
    return kSuccess;
  }
  PrintTable({{"variant", std::string(info.onednn.variant)},
              {"macros", macros.empty() ? "none" : absl::StrJoin(macros, " ")},
              {"oneDNN", info.onednn_switch.reason},
              {"threading", info.threads.runtime},
              {"budget", absl::StrCat(info.threads.budget, ", from ", info.threads.budget_source)},
              {"isa", info.isa},
              {"CPU class", info.cpu_class}},
             "ll");
  return kSuccess;
}

ExitStatus Ops(const Arguments& arguments) {
  Json list = Json::array();
  Table table = {{"op", "back ends", "types"}};
  for (const OpInfo& op : OrThrow(ListOps(arguments.session.onednn))) {
    std::vector<std::string_view> types(op.types.size());
    std::ranges::transform(op.types, types.begin(), Name);
    list.push_back({{"name", op.name}, {"types", types}, {"backends", op.backends}});
    table.push_back({op.name, absl::StrJoin(op.backends, " "), absl::StrJoin(types, " ")});
  }
  arguments.json ? Print({{"ops", list}}) : PrintTable(table, "lll");
  return kSuccess;
}

ExitStatus Explain(const Arguments& arguments) {
  const Session session = OrThrow(Session::Load(arguments.model, arguments.session));
  Json list = Json::array();
  Table table = {{"node", "op", "backend", "kernel", "precision", "cost us", "reason"}};
  for (const NodeReport& node : OrThrow(session.Explain(ReadOrMakeUpInputs(session, arguments)))) {
    list.push_back(ToJson(node));
    AddRows(node, table);
  }
  arguments.json ? Print({{"nodes", list}}) : PrintTable(table, "lllllrl");
  return kSuccess;
}

}  // namespace sluice::cli
