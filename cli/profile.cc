#include <sys/syscall.h>
#include <unistd.h>

#include <map>

#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/timing.h"
#include "core/error/error.h"
#include "core/formats/file.h"

namespace sluice::cli {
namespace {

constexpr size_t kNodesShown = 25;

// Totals over all runs, for one node or one op type on one back end.
struct Totals {
  std::string op;
  double count = 0;
  double ms = 0;
  double flops = 0;
  double bytes = 0;
};

using Groups = std::map<std::pair<std::string, std::string>, Totals>;  // By name and back end.

void Count(const NodeEvent& event, const std::string& name, Groups& groups) {
  Totals& totals = groups[{name, event.node.backend}];
  totals.op = event.node.op;
  totals.count += 1;
  totals.ms += Milliseconds(event.end - event.start);
  totals.flops += event.node.flops;
  totals.bytes += static_cast<double>(event.node.output_bytes);
}

double TotalMs(const Groups& groups, std::string_view backend = "") {
  double ms = 0;
  for (const auto& [key, totals] : groups)
    ms += backend.empty() || key.second == backend ? totals.ms : 0;
  return ms;
}

// Figures for one run, the slowest first.
Json Rank(const Groups& groups, double runs) {
  std::vector<const Groups::value_type*> order;
  for (const auto& group : groups) order.push_back(&group);
  std::ranges::sort(order, std::greater(), [](const auto* group) { return group->second.ms; });
  const double total_ms = TotalMs(groups);
  double cumulative = 0;
  Json rows = Json::array();
  for (const auto* group : order) {
    const Totals& totals = group->second;
    cumulative += totals.ms / total_ms;
    rows.push_back({{"name", group->first.first},
                    {"op", totals.op},
                    {"backend", group->first.second},
                    {"count", std::llround(totals.count / runs)},
                    {"ms", totals.ms / runs},
                    {"share", totals.ms / total_ms},
                    {"cumulative_share", cumulative},
                    {"output_mb", totals.bytes / runs / (1 << 20)},
                    {"gflops", totals.flops / totals.ms / 1e6}});
  }
  return rows;
}

void PrintRanking(const std::string& heading, const Json& rows, size_t limit) {
  Table table = {
      {heading, "backend", "count", "ms", "share", "cumulative", "output MB", "GFLOP/s"}};
  for (size_t i = 0; i < std::min(rows.size(), limit); ++i) {
    const auto number = [&](const char* key) { return rows[i][key].get<double>(); };
    table.push_back({rows[i]["name"], rows[i]["backend"], absl::StrCat(number("count")),
                     absl::StrFormat("%.3f", number("ms")),
                     absl::StrFormat("%.1f%%", 100 * number("share")),
                     absl::StrFormat("%.1f%%", 100 * number("cumulative_share")),
                     absl::StrFormat("%.2f", number("output_mb")),
                     number("gflops") > 0 ? absl::StrFormat("%.1f", number("gflops")) : ""});
  }
  PrintTable(table, "llrrrrrr");
  if (rows.size() > limit)
    std::cout << "and " << rows.size() - limit << " more, which --json lists\n";
  std::cout << '\n';
}

Json TraceOneRun(const Session& session, const Feeds& feeds) {
  Json events = Json::array();
  const Clock::time_point start = Clock::now();
  const auto record = [&](const NodeEvent& event) {
    events.push_back({{"name", event.node.name},
                      {"cat", event.node.op},
                      {"ph", "X"},
                      {"pid", getpid()},
                      {"tid", syscall(SYS_gettid)},
                      {"ts", 1000 * Milliseconds(event.start - start)},
                      {"dur", 1000 * Milliseconds(event.end - event.start)},
                      {"args",
                       {{"backend", event.node.backend},
                        {"kernel", event.node.kernel},
                        {"fused", event.node.fused}}}});
  };
  OrThrow(session.Run(feeds, {.observer = record}));
  return {{"traceEvents", events}};
}

}  // namespace

ExitStatus Profile(const Arguments& arguments) {
  const Session session = OrThrow(Session::Load(arguments.model, arguments.session));
  const Feeds feeds = ReadOrMakeUpInputs(session, arguments);
  OrThrow(session.Run(feeds));
  const double planning_ms = session.cache_stats().planning_ms;

  Groups ops;
  Groups nodes;
  const RunOptions counting = {.observer = [&](const NodeEvent& event) {
    Count(event, event.node.op, ops);
    Count(event, event.node.name, nodes);
  }};
  int64_t count = 0;
  for (Progress progress("profiling", arguments.seconds); count == 0 || progress.Continue();
       ++count) {
    OrThrow(session.Run(feeds, counting));
  }
  const auto runs = static_cast<double>(count);
  if (!arguments.trace.empty()) {
    const std::string trace = Dump(TraceOneRun(session, feeds), -1);
    InContext([&] { return absl::StrCat("cannot write '", arguments.trace, "'"); },
              [&] { ReplaceFile(arguments.trace, trace); });
  }

  const double onednn_share = ops.empty() ? 0 : TotalMs(ops, "onednn") / TotalMs(ops);
  const Json made_up = ListMadeUp(feeds, arguments);
  if (arguments.json) {
    Print({{"runs", count},
           {"total_ms", TotalMs(ops) / runs},
           {"first_planning_ms", planning_ms},
           {"onednn_share", onednn_share},
           {"ops", Rank(ops, runs)},
           {"nodes", Rank(nodes, runs)},
           {"made_up_inputs", made_up}});
    return kSuccess;
  }
  PrintRanking("op", Rank(ops, runs), ops.size());
  PrintRanking("node", Rank(nodes, runs), kNodesShown);
  std::cout << absl::StrFormat("%.3f ms in planning, once, with the packing of weights\n",
                               planning_ms);
  std::cout << absl::StrFormat(
      "%.3f ms in kernels, %.0f%% of it in oneDNN; the mean of %.0f runs\n", TotalMs(ops) / runs,
      100 * onednn_share, runs);
  PrintMadeUp(made_up);
  return kSuccess;
}

}  // namespace sluice::cli
