#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/json_values.h"
#include "cli/terminal.h"
#include "core/elementwise/copy.h"
#include "core/error/error.h"
#include "core/formats/tensor_files.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/layout.h"

namespace sluice::cli {
namespace {

constexpr size_t kValuesShown = 12;

std::string FirstItems(const Json& value) {
  std::string lines;
  const auto add = [&](const Json& item) {
    absl::StrAppend(&lines, "  ", Printable(Dump(item, -1)), "\n");
  };
  if (!value.is_array() && !value.is_null()) add(value);
  if (!value.is_array()) return lines;
  for (size_t i = 0; i < std::min(value.size(), kValuesShown); ++i) add(value[i]);
  if (value.size() > kValuesShown) absl::StrAppend(&lines, "  ... of ", value.size(), "\n");
  return lines;
}

// Prints it for people too, unless JSON was asked for.
Json Summarize(const std::string& name, const Tensor& tensor, bool quietly) {
  Json summary = {{"name", name}, {"dtype", Name(tensor.dtype())}, {"shape", tensor.shape()}};
  std::string text = absl::StrCat(Printable(name), ": ", tensor.dtype());
  if (kTensorTypes.contains(tensor.dtype())) absl::StrAppend(&text, Dims{tensor.shape()});
  text += '\n';
  if (kBoxed.contains(tensor.dtype())) {
    summary["value"] = ToJson(tensor);
    text += FirstItems(summary["value"]);
  } else if (const std::vector<double> values = ValuesAs<double>(tensor); !values.empty()) {
    const auto nan = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
    const auto largest = nan != values.end() ? nan : std::ranges::max_element(values);
    const double least = nan != values.end() ? *nan : std::ranges::min(values);
    const double mean =
        std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    summary.update(
        {{"min", least}, {"max", *largest}, {"mean", mean}, {"argmax", largest - values.begin()}});
    absl::StrAppendFormat(
        &text, "  values  %s%s\n  min %g, mean %g, max %g at index %d\n",
        absl::StrJoin(std::span(values).first(std::min(values.size(), kValuesShown)), " "),
        values.size() > kValuesShown ? " ..." : "", least, mean, *largest,
        largest - values.begin());
  }
  if (!quietly) std::cout << text;
  return summary;
}

}  // namespace

ExitStatus Run(const Arguments& arguments) {
  const Session session = OrThrow(Session::Load(arguments.model, arguments.session));
  const std::vector<Tensor> results = OrThrow(session.Run(ReadInputs(session, arguments)));
  NamedTensors outputs;
  for (size_t i = 0; i < results.size(); ++i)
    outputs.emplace_back(session.outputs()[i].name, results[i]);

  if (!arguments.output.empty()) {
    OrThrow(SaveTensors(arguments.output, outputs));
    if (!arguments.json) return kSuccess;
  }
  Json summaries = Json::array();
  for (const auto& [name, tensor] : outputs)
    summaries.push_back(Summarize(name, tensor, arguments.json));
  if (arguments.json) Print({{"outputs", summaries}});
  return kSuccess;
}

}  // namespace sluice::cli
