#include <cmath>
#include <deque>
#include <map>

#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/timing.h"
#include "core/elementwise/copy.h"
#include "core/error/error.h"
#include "core/session/info.h"

namespace sluice::cli {
namespace {

// The largest difference, as a share of the largest finite value. Infinite where one side alone
// has a NaN or an infinity, or the shapes differ.
double ErrorBetween(const Tensor& reference, const Tensor& other) {
  if (reference.shape() != other.shape()) return HUGE_VAL;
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

double ErrorBetween(const std::vector<Tensor>& references, const std::vector<Tensor>& others) {
  double error = 0;
  for (size_t i = 0; i < references.size(); ++i)
    error = std::max(error, ErrorBetween(references[i], others[i]));
  return error;
}

// Both sides fuse alike, so their steps pair up by name; only the copies between them differ.
std::optional<std::string> FirstDivergentNode(const Session& off, const Session& on,
                                              const Feeds& feeds, double tolerance) {
  std::map<std::string, std::deque<Tensor>> expected;
  OrThrow(off.Run(feeds, {.observer = [&](const NodeEvent& event) {
                    SerialTeam alone;
                    if (event.node.op == "Copy") return;
                    for (const Tensor& output : event.outputs)
                      expected[event.node.name].push_back(CopyAs(output, output.dtype(), alone));
                  }}));
  std::optional<std::string> first;
  OrThrow(on.Run(feeds, {.observer = [&](const NodeEvent& event) {
                   std::deque<Tensor>& references = expected[event.node.name];
                   for (size_t i = 0; i < event.outputs.size() && !first && !references.empty();
                        ++i, references.pop_front()) {
                     if (ErrorBetween(references.front(), event.outputs[i]) > tolerance)
                       first = event.node.name;
                   }
                 }}));
  return first;
}

Session Load(const Arguments& arguments, bool onednn) {
  SessionOptions options = arguments.session;
  options.onednn = onednn;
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
  const std::optional<std::string> divergent =
      FirstDivergentNode(off, on, feeds, arguments.tolerance);

  std::vector<double> off_ms;
  std::vector<double> on_ms;
  for (Progress progress("timing", arguments.seconds); off_ms.empty() || progress.Continue();) {
    off_ms.push_back(TimeMs([&] { OrThrow(off.Run(feeds)); }));
    on_ms.push_back(TimeMs([&] { OrThrow(on.Run(feeds)); }));
  }

  const bool agree = error <= arguments.tolerance;
  if (arguments.json) {
    Print({{"agree", agree},
           {"off_ms", Quantile(off_ms, 0.5)},
           {"on_ms", Quantile(on_ms, 0.5)},
           {"largest_error", error},
           {"first_divergent_node", divergent ? Json(*divergent) : Json()}});
  } else {
    PrintTable(
        {{"oneDNN off", absl::StrFormat("%.4g ms", Quantile(off_ms, 0.5))},
         {"oneDNN on", absl::StrFormat("%.4g ms", Quantile(on_ms, 0.5))},
         {"largest error", absl::StrFormat("%.3g of the largest output, %s the tolerance of %g",
                                           error, agree ? "within" : "ABOVE", arguments.tolerance)},
         {"first node that diverges", divergent.value_or("none")}},
        "ll");
  }
  return agree ? kSuccess : kDifferenceFound;
}

}  // namespace sluice::cli
