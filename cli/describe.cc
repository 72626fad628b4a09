// info, ops and explain.

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "core/error/error.h"
#include "core/json/reports.h"
#include "core/session/info.h"

namespace sluice::cli {
namespace {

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
  if (arguments.json) {
    std::cout << InfoJson(info) << '\n';
    return kSuccess;
  }
  const auto& macros = info.onednn.macros;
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
  const std::vector<NodeReport> steps =
      OrThrow(session.Explain(ReadOrMakeUpInputs(session, arguments)));
  if (arguments.json) {
    std::cout << ExplainJson(steps) << '\n';
    return kSuccess;
  }
  Table table = {{"node", "op", "backend", "kernel", "precision", "cost us", "reason"}};
  for (const NodeReport& step : steps) AddRows(step, table);
  PrintTable(table, "lllllrl");
  return kSuccess;
}

}  // namespace sluice::cli
