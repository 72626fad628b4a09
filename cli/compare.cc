#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/turns.h"
#include "core/elementwise/copy.h"
#include "core/error/error.h"
#include "core/session/info.h"
#include "core/tensor/dtype_set.h"

namespace sluice::cli {
namespace {

double ErrorBetween(std::span<const Tensor> references, std::span<const Tensor> others);

// The largest difference, as a share of the largest finite value. Infinite where one side alone
// has a NaN or an infinity, or the shapes or strings differ.
double ErrorBetween(const Tensor& reference, const Tensor& other) {
  if (reference.shape() != other.shape() || reference.strings() != other.strings()) return HUGE_VAL;
  if (kBoxed.contains(reference.dtype()) || kBoxed.contains(other.dtype()))
    return reference.dtype() == other.dtype() ? ErrorBetween(reference.items(), other.items())
                                              : HUGE_VAL;
  const std::vector<double> a = ValuesAs<double>(reference);
  const std::vector<double> b = ValuesAs<double>(other);
  double largest = 0;
  double difference = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) && std::isfinite(b[i])) {
      largest = std::max(largest, std::abs(a[i]));
      difference = std::max(difference, std::abs(a[i] - b[i]));
    } else if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) {
      return HUGE_VAL;
    }
  }
  return difference == 0 ? 0 : difference / largest;
}

double ErrorBetween(std::span<const Tensor> references, std::span<const Tensor> others) {
  if (references.size() != others.size()) return HUGE_VAL;
  double error = 0;
  for (size_t i = 0; i < references.size(); ++i)
    error = std::max(error, ErrorBetween(references[i], others[i]));
  return error;
}

// Of a whole model, as in docs/precision.md. In bfloat16 each side may be off by several percent.
double ToleranceOf(Precision precision) {
  return std::array{2e-5, 1e-4, 1e-1}.at(static_cast<size_t>(precision));
}

struct NodeComparison {
  std::string name;
  std::string off_precision;
  std::string on_precision;
  double error = 0;
};

// The sides may group nodes differently, so steps pair up by all the nodes that they have computed.
std::vector<NodeComparison> CompareNodes(const Session& off, const Session& on,
                                         const Feeds& feeds) {
  struct Result {
    std::string precision;
    std::vector<Tensor> outputs;
  };
  const auto key_of = [](const NodeReport& step) {
    return std::pair(step.name, std::set(step.fused.begin(), step.fused.end()));
  };
  std::map<std::pair<std::string, std::set<std::string>>, std::deque<Result>> expected;
  const auto remember = [&](const NodeEvent& event) {
    if (event.node.op == "Copy") return;
    SerialTeam alone;
    Result& result = expected[key_of(event.node)].emplace_back(event.node.precision);
    for (const Tensor& output : event.outputs)
      result.outputs.push_back(CopyAs(output, output.dtype(), alone));
  };
  OrThrow(off.Run(feeds, {.observer = remember}));

  std::vector<NodeComparison> nodes;
  const auto compare = [&](const NodeEvent& event) {
    std::deque<Result>& results = expected[key_of(event.node)];
    if (results.empty() || results.front().outputs.size() != event.outputs.size()) return;
    nodes.push_back({event.node.name, results.front().precision, event.node.precision,
                     ErrorBetween(results.front().outputs, event.outputs)});
    results.pop_front();
  };
  OrThrow(on.Run(feeds, {.observer = compare}));
  return nodes;
}

void PrintThoseThatDiffer(const std::vector<NodeComparison>& nodes) {
  Table table = {{"node", "precision off", "precision on", "error"}};
  for (const NodeComparison& node : nodes) {
    if (node.off_precision == node.on_precision && node.on_precision != "bfloat16") continue;
    table.push_back(
        {node.name, node.off_precision, node.on_precision, absl::StrFormat("%.3g", node.error)});
  }
  if (table.size() == 1) return;
  PrintTable(table, "lllr");
  std::cout << '\n';
}

Session Load(const Arguments& arguments, bool onednn) {
  SessionOptions options = arguments.session;
  options.onednn = onednn;
  if (!onednn) options.warn = [](std::string_view) {};  // The other side gives any warning too.
  return OrThrow(Session::Load(arguments.model, options));
}

}  // namespace

ExitStatus Compare(const Arguments& arguments) {
  const RuntimeInfo info = OrThrow(GetRuntimeInfo(false));
  Require(info.onednn.built, "there is nothing to compare: oneDNN is ", info.onednn_switch.reason);
  const Session off = Load(arguments, false);
  const Session on = Load(arguments, true);
  const Feeds feeds = ReadOrMakeUpInputs(off, arguments);

  const std::vector<Tensor> expected = OrThrow(off.Run(feeds));
  const std::vector<Tensor> actual = OrThrow(on.Run(feeds));
  Require(ErrorBetween(expected, OrThrow(off.Run(feeds))) == 0,
          "there is nothing to compare: the model's results are random");
  const double error = ErrorBetween(expected, actual);
  const double tolerance = arguments.tolerance.value_or(ToleranceOf(arguments.session.precision));
  const std::vector<NodeComparison> nodes = CompareNodes(off, on, feeds);
  const auto divergent = std::ranges::find_if(
      nodes, [&](const NodeComparison& node) { return node.error > tolerance; });
  const auto [off_ms, on_ms] = TimeInTurns(off, on, feeds, arguments.seconds);

  const bool agree = error <= tolerance;
  if (arguments.json) {
    Json list = Json::array();
    for (const NodeComparison& node : nodes) {
      list.push_back({{"name", node.name},
                      {"off_precision", node.off_precision},
                      {"on_precision", node.on_precision},
                      {"error", node.error}});
    }
    Print({{"agree", agree},
           {"off_ms", off_ms},
           {"on_ms", on_ms},
           {"largest_error", error},
           {"first_divergent_node", divergent != nodes.end() ? Json(divergent->name) : Json()},
           {"tolerance", tolerance},
           {"nodes", list}});
  } else {
    PrintThoseThatDiffer(nodes);
    PrintTable(
        {{"oneDNN off", absl::StrFormat("%.4g ms", off_ms)},
         {"oneDNN on", absl::StrFormat("%.4g ms", on_ms)},
         {"largest error", absl::StrFormat("%.3g of the largest output, %s the tolerance of %g",
                                           error, agree ? "within" : "ABOVE", tolerance)},
         {"first node that diverges", divergent != nodes.end() ? divergent->name : "none"}},
        "ll");
  }
  return agree ? kSuccess : kDifferenceFound;
}

}  // namespace sluice::cli
