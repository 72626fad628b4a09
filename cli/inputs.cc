#include "cli/inputs.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/json_values.h"
#include "cli/terminal.h"
#include "core/elementwise/copy.h"
#include "core/formats/tensor_files.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/layout.h"
#include "core/tensor/storage.h"

namespace sluice::cli {
namespace {

constexpr size_t kInputsShown = 8;

std::vector<TensorSpec> AllInputs(const Session& session) {
  std::vector<TensorSpec> specs = session.inputs();
  specs.insert(specs.end(), session.optional_inputs().begin(), session.optional_inputs().end());
  return specs;
}

bool IsJson(std::string_view path) { return absl::EndsWithIgnoreCase(path, ".json"); }

const std::string& SoleInput(const std::string& path, const Session& session) {
  Require(session.inputs().size() == 1, "the model has ", session.inputs().size(),
          " inputs: say which '", path, "' is, as -i NAME=FILE");
  return session.inputs()[0].name;
}

NamedTensors::value_type ReadInput(const std::string& name, const std::string& path,
                                   const Session& session) {
  if (!IsJson(path)) return {name, OrThrow(LoadTensor(path))};
  const std::vector<TensorSpec> specs = AllInputs(session);
  const auto spec = std::ranges::find(specs, name, &TensorSpec::name);
  return {name, spec != specs.end() ? ReadJsonValue(path, *spec)
                                    : Tensor::None()};  // A run refuses the name.
}

// Both a name and a path may contain '=', so the model's own names decide where the name ends.
NamedTensors ReadArgument(const std::string& argument, const Session& session) {
  size_t name_length = 0;
  for (const TensorSpec& spec : AllInputs(session)) {
    if (argument.starts_with(spec.name + "="))
      name_length = std::max(name_length, spec.name.size());
  }
  std::error_code ignored;
  if (name_length == 0 && !std::filesystem::exists(argument, ignored) &&
      argument.find('=') != std::string::npos) {
    name_length = argument.find('=');
  }
  if (name_length > 0)
    return {ReadInput(argument.substr(0, name_length), argument.substr(name_length + 1), session)};
  if (IsJson(argument)) return {ReadInput(SoleInput(argument, session), argument, session)};

  NamedTensors tensors = OrThrow(LoadTensors(argument));
  if (tensors.size() == 1 && tensors[0].first.empty())
    tensors[0].first = SoleInput(argument, session);
  return tensors;
}

Tensor Convert(const Tensor& tensor, const TensorSpec& spec) {
  const bool floats = kFloats.contains(tensor.dtype()) && kFloats.contains(spec.dtype);
  const bool integers = kIntegers.contains(tensor.dtype()) && kIntegers.contains(spec.dtype);
  if (tensor.dtype() == spec.dtype || (!floats && !integers)) return tensor;

  Tensor converted = AsContiguous(tensor, spec.dtype);
  const std::vector<double> before = ValuesAs<double>(tensor);
  const std::vector<double> after = ValuesAs<double>(converted);
  for (size_t i = 0; i < before.size(); ++i) {
    Require(floats ? std::isinf(before[i]) == std::isinf(after[i]) : before[i] == after[i],
            "the input '", spec.name, "' is ", tensor.dtype(), ", and its value ", before[i],
            " does not fit: expected ", spec.dtype);
  }
  Complain(absl::StrCat("note: converted the input '", spec.name, "' from ", tensor.dtype(), " to ",
                        spec.dtype));
  return converted;
}

struct SizeRange {
  int64_t first = 0;
  int64_t last = 0;
};

std::map<std::string, SizeRange> ParseDimensions(const Session& session,
                                                 const Arguments& arguments) {
  std::set<std::string> symbols;
  for (const TensorSpec& spec : session.inputs()) {
    for (const Dimension& dimension : spec.shape.value_or(std::vector<Dimension>())) {
      if (!dimension.size && !dimension.name.empty()) symbols.insert(dimension.name);
    }
  }
  std::map<std::string, SizeRange> sizes;
  for (const std::string& text : arguments.dimensions) {
    const size_t equals = text.rfind('=');
    const std::string name = text.substr(0, equals);
    const std::vector<std::string> ends =
        absl::StrSplit(text.substr(equals + 1), absl::MaxSplits(':', 1));
    auto& [first, last] = sizes[name];
    Require(equals != std::string::npos && absl::SimpleAtoi(ends.front(), &first) &&
                absl::SimpleAtoi(ends.back(), &last) && first >= 0 && last >= first &&
                last <= kMaxElements,
            "--dim is '", text, "': expected NAME=N, with N a whole number",
            ends.size() > 1 ? ", or a range from a smaller one to a larger" : "");
    Require(symbols.contains(name), "the model has no size named '", name, "': it has ",
            symbols.empty() ? "none" : absl::StrJoin(symbols, ", "));
  }
  return sizes;
}

// Integers are 0 or 1, which every index, mask and token type allows.
Tensor MakeUp(const TensorSpec& spec, const std::map<std::string, int64_t>& sizes,
              std::mt19937& random) {
  if (kBoxed.contains(spec.dtype))
    Invalid("the input '", spec.name, "' is ", DescribeType(spec),
            ", which cannot be made up: pass it with -i");
  if (!spec.shape)
    Invalid("the model does not give the shape of '", spec.name, "': pass it with -i");
  Shape shape;
  for (const Dimension& dimension : *spec.shape) {
    shape.push_back(
        dimension.size.value_or(sizes.contains(dimension.name) ? sizes.at(dimension.name) : 1));
  }
  const Tensor values = NewTensor(DType::kFloat32, shape);
  std::normal_distribution<float> normal;
  for (float& value : values.values<float>()) {
    value = kFloats.contains(spec.dtype) ? normal(random) : static_cast<float>(random() % 2);
  }
  return AsContiguous(values, spec.dtype);
}

}  // namespace

Feeds ReadInputs(const Session& session, const Arguments& arguments) {
  const std::vector<TensorSpec> specs = AllInputs(session);
  Feeds feeds;
  for (const std::string& argument : arguments.inputs) {
    for (const auto& [name, tensor] : ReadArgument(argument, session)) {
      const auto spec = std::ranges::find(specs, name, &TensorSpec::name);
      Require(feeds.emplace(name, spec == specs.end() ? tensor : Convert(tensor, *spec)).second,
              "the input '", name, "' is given twice");
    }
  }
  return feeds;
}

std::optional<int64_t> CountSteps(const Session& session, const Arguments& arguments) {
  int64_t steps = 1;
  for (const auto& [name, range] : ParseDimensions(session, arguments))
    steps = std::max(steps, range.last - range.first + 1);
  return steps > 1 ? std::optional(steps) : std::nullopt;
}

Feeds ReadOrMakeUpInputs(const Session& session, const Arguments& arguments,
                         std::optional<int64_t> step) {
  if (!arguments.inputs.empty()) {
    Require(arguments.dimensions.empty(), "--dim sizes made-up inputs, and does not go with -i");
    return ReadInputs(session, arguments);
  }
  std::map<std::string, int64_t> sizes;
  for (const auto& [name, range] : ParseDimensions(session, arguments)) {
    Require(step || range.first == range.last, "--dim has a range for '", name,
            "', which only `bench` takes");
    sizes[name] = range.first + step.value_or(0) % (range.last - range.first + 1);
  }
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed): the same inputs every time.
  Feeds feeds;
  for (const TensorSpec& spec : session.inputs())
    feeds.emplace(spec.name, MakeUp(spec, sizes, random));
  return feeds;
}

Json ListMadeUp(const Feeds& feeds, const Arguments& arguments) {
  Json list = Json::array();
  if (!arguments.inputs.empty()) return list;
  for (const auto& [name, tensor] : feeds)
    list.push_back({{"name", name}, {"dtype", Name(tensor.dtype())}, {"shape", tensor.shape()}});
  return list;
}

void PrintMadeUp(const Json& list) {
  if (list.empty()) return;
  std::cout << "\nThe inputs were made up. Give real ones with -i, or set sizes with --dim.\n";
  for (size_t i = 0; i < std::min(list.size(), kInputsShown); ++i) {
    const auto text = [&](const char* key) { return list[i][key].get<std::string>(); };
    const auto shape = list[i]["shape"].get<Shape>();
    std::cout << absl::StrCat("  ", Printable(text("name")), ": ", text("dtype"), Dims{shape},
                              "\n");
  }
  if (list.size() > kInputsShown)
    std::cout << "  and " << list.size() - kInputsShown << " more, which --json lists\n";
}

}  // namespace sluice::cli
