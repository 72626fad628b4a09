// ONNX's backend tests and schemas, and our own sweeps, as generator/ writes them.

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/formats/onnx_reader.h"
#include "core/ops/standard/standard.h"
#include "core/passes/infer_types.h"
#include "gtest/gtest.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

std::ifstream OpenGenerated(std::string_view name) {
  std::ifstream file(absl::StrCat("tests/conformance/generated/", name), std::ios::binary);
  Require(file.is_open(), name, " was not generated");
  return file;
}

struct StoredValue {
  std::string kind;
  std::string tensor;
  std::vector<StoredValue> items;

  Tensor Parse() const {
    if (kind == "tensor") return ParseOnnxTensor(tensor);
    std::vector<Tensor> parsed(items.size());
    std::ranges::transform(items, parsed.begin(), &StoredValue::Parse);
    return kind == "none" ? Tensor::None() : OrThrow(Tensor::Sequence(std::move(parsed)));
  }
};

// The model and tensors are ONNX's messages. generator/case_file.py describes the file.
struct Case {
  struct Output {
    double relative = 0;
    double absolute = 0;
    StoredValue value;
  };

  std::string name;
  std::string model;
  std::vector<StoredValue> inputs;
  std::vector<Output> outputs;
};

std::string ReadMessage(std::istream& file) {
  size_t size = 0;
  (file >> size).ignore();
  std::string bytes(size, '\0');
  Require(file.read(bytes.data(), static_cast<std::streamsize>(size)).good(),
          "a case is cut short");
  return bytes;
}

StoredValue ReadValue(std::istream& file) {
  StoredValue value;
  file >> value.kind;
  if (value.kind == "tensor") value.tensor = ReadMessage(file);
  size_t count = 0;
  if (value.kind == "sequence") file >> count;
  while (value.items.size() < count) value.items.push_back(ReadValue(file));
  return value;
}

std::vector<Case> ReadSuite(std::string_view suite) {
  std::ifstream file = OpenGenerated(absl::StrCat(suite, ".cases"));
  std::vector<Case> cases;
  std::string name;
  for (size_t inputs = 0, outputs = 0; file >> name >> inputs >> outputs;) {
    Case& test = cases.emplace_back(Case{.name = name, .model = ReadMessage(file)});
    test.inputs.resize(inputs);
    for (StoredValue& input : test.inputs) input = ReadValue(file);
    test.outputs.resize(outputs);
    for (Case::Output& output : test.outputs) {
      file >> output.relative >> output.absolute;
      output.value = ReadValue(file);
    }
  }
  return cases;
}

std::vector<std::string> UnsupportedPatterns(std::string_view suite) {
  std::vector<std::string> patterns;
  std::ifstream file("tests/conformance/unsupported.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(absl::StrCat(suite, "/")))
      patterns.push_back(line.substr(suite.size() + 1));
  }
  return patterns;
}

std::vector<Tensor> Outputs(const Case& test, const RunOptions& options = {}) {
  const Session session = OrThrow(Session::LoadFromMemory(test.model, Forced()));
  Feeds feeds;
  for (const TensorSpec& input : session.inputs())
    feeds.emplace(input.name, test.inputs.at(feeds.size()).Parse());
  return OrThrow(session.Run(feeds, options));
}

// Hides the declared types, and returns the first that inference does not bring back, if any.
std::string WrongInferredType(const Case& test) {
  Graph graph = ParseOnnxModel(test.model);
  const std::vector<TensorSpec> declared = graph.output_specs;
  for (TensorSpec& output : graph.output_specs) {
    output.dtype = output.dtype == DType::kBool ? DType::kInt8 : DType::kBool;
    output.has_dtype = false;
  }
  InferOutputTypes(graph, BuiltinOps());
  for (size_t i = 0; i < declared.size(); ++i) {
    const TensorSpec& inferred = graph.output_specs[i];
    if (!inferred.has_dtype) return absl::StrCat("output ", i, ": no type is inferred");
    if (inferred.dtype != declared[i].dtype) {
      return absl::StrCat("output ", i, ": inferred ", inferred.dtype, ", declared ",
                          declared[i].dtype);
    }
  }
  return "";
}

std::string DifferenceOfValues(const Tensor& expected, const Tensor& actual,
                               const Case::Output& tolerance) {
  if (expected.dtype() != actual.dtype() || !kBoxed.contains(expected.dtype()))
    return Difference(expected, actual, tolerance.relative, tolerance.absolute);
  if (expected.shape() != actual.shape() || expected.strings() != actual.strings()) {
    return absl::StrCat("it is ", Dims{actual.shape()}, " ", absl::StrJoin(actual.strings(), "|"),
                        ", expected ", Dims{expected.shape()}, " ",
                        absl::StrJoin(expected.strings(), "|"));
  }
  if (expected.items().size() != actual.items().size()) return "the number of items differs";
  std::string difference;
  for (size_t i = 0; i < expected.items().size() && difference.empty(); ++i)
    difference = DifferenceOfValues(expected.items()[i], actual.items()[i], tolerance);
  return difference;
}

// Returns the first wrong value or type, if any. Throws Error.
std::string RunCase(const Case& test, const RunOptions& options) {
  const std::vector<Tensor> outputs = Outputs(test, options);
  if (outputs.size() != test.outputs.size()) return "the number of outputs differs";
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Case::Output& expected = test.outputs[i];
    const std::string difference = DifferenceOfValues(expected.value.Parse(), outputs[i], expected);
    if (!difference.empty()) return absl::StrCat("output ", i, ": ", difference);
  }
  return WrongInferredType(test);
}

// Returns how many passed.
int RunCases(const std::vector<Case>& cases, const std::vector<std::string>& unsupported = {}) {
  std::map<std::string, int> excuses;
  for (const std::string& pattern : unsupported) excuses[pattern] = 0;
  int passed = 0;
  int onednn_steps = 0;
  const RunOptions counting = {.observer = [&](const NodeEvent& event) {
    onednn_steps += event.node.backend == "onednn" ? 1 : 0;
  }};
  for (const Case& test : cases) {
    const absl::StatusOr<std::string> wrong = Catching([&] { return RunCase(test, counting); });
    const auto excuse = std::ranges::find_if(excuses, [&](const auto& entry) {
      return fnmatch(entry.first.c_str(), test.name.c_str(), 0) == 0;
    });
    if (absl::IsUnimplemented(wrong.status()) && excuse != excuses.end()) {
      ++excuse->second;
    } else if (wrong.ok() && wrong->empty()) {
      ++passed;
    } else {
      ADD_FAILURE() << test.name << ": " << (wrong.ok() ? *wrong : wrong.status().message());
    }
  }
  for (const auto& [pattern, uses] : excuses)
    EXPECT_GT(uses, 0) << pattern << " is no longer unsupported";
  EXPECT_EQ(onednn_steps > 0, OneDnnIsOn());
  std::cout << passed << " passed\n";
  return passed;
}

int RunSuite(std::string_view suite) {
  return RunCases(ReadSuite(suite), UnsupportedPatterns(suite));
}

class Conformance : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(2); }
};

TEST_F(Conformance, Node) { EXPECT_GE(RunSuite("node"), 2209); }
TEST_F(Conformance, PyTorchConverted) { EXPECT_EQ(RunSuite("pytorch-converted"), 82); }
TEST_F(Conformance, PyTorchOperator) { EXPECT_EQ(RunSuite("pytorch-operator"), 35); }
TEST_F(Conformance, FunctionOpsInFloat16AndFloat64) { EXPECT_GE(RunSuite("precisions"), 809); }

TEST_F(Conformance, LightModels) {
  OrThrow(ConfigureThreads({}));
  EXPECT_EQ(RunSuite("light"), 9);
}

// A sweep's cases are named like "Conv_2_h_empty".
std::string OpOf(const Case& test) { return test.name.substr(0, test.name.find('_')); }

TEST_F(Conformance, EmptyAndUnitAxes) {
  std::vector<Case> cases = ReadSuite("shapes");
  std::erase_if(cases, [](const Case& test) {
    return test.outputs.empty() || StandardOps().Find(OpOf(test)) == nullptr;
  });
  RunCases(cases);
}

TEST_F(Conformance, NodesWithNoMeaningRunOrFailCleanly) {
  for (const Case& test : ReadSuite("shapes")) {
    if (!test.outputs.empty() || StandardOps().Find(OpOf(test)) == nullptr) continue;
    const absl::Status status = Catching([&] { Outputs(test); });
    EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << test.name << ": " << status;
  }
}

TEST_F(Conformance, EveryOpIsSwept) {
  std::set<std::string> with_empty_axis;
  std::set<std::string> with_unit_axis;
  for (const Case& test : ReadSuite("shapes")) {
    if (test.name.ends_with("_empty")) with_empty_axis.insert(OpOf(test));
    if (test.name.ends_with("_one") && !test.outputs.empty()) with_unit_axis.insert(OpOf(test));
  }
  for (const OpDefinition* op : StandardOps().All()) {
    // tests/python/values_test.py has the empty cases of these.
    const std::string& name = op->name();
    if (name.starts_with("Sequence") || name.ends_with("ToSequence") ||
        name.ends_with("FromSequence") || name.starts_with("Optional"))
      continue;
    EXPECT_TRUE(with_empty_axis.contains(op->name()) && with_unit_axis.contains(op->name()))
        << op->name() << " needs a row in generator/shape_table.py";
  }
}

// These spell a definition as generator/schemas.py spells a schema.

std::string SpellOperand(std::string_view name, const Traits& traits) {
  return absl::StrCat(name, traits.is(kVariadic) ? " variadic" : "",
                      traits.is(kOptional) ? " optional" : "");
}

struct SpellValue {
  std::string operator()(int64_t value) const { return absl::StrCat(value); }
  std::string operator()(float value) const { return absl::StrFormat("%.9g", value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const Tensor&) const { return "a tensor"; }
  std::string operator()(const std::shared_ptr<const Graph>&) const { return "a graph"; }

  template <class T>
  std::string operator()(const std::vector<T>& values) const {
    return absl::StrJoin(values, ",",
                         [this](std::string* text, const T& value) { *text += (*this)(value); });
  }
};

std::string SpellAttribute(const OpDefinition::AttributeSpec& attribute) {
  constexpr auto kKinds = std::to_array<std::string_view>(
      {"int", "float", "string", "ints", "floats", "strings", "tensor", "graph"});
  return absl::StrCat(
      attribute.name, " ", kKinds.at(static_cast<size_t>(attribute.kind)),
      attribute.traits.is(kRequired) ? " required" : "",
      attribute.fallback ? " = " + std::visit(SpellValue(), *attribute.fallback) : "");
}

std::vector<std::string> SpellPart(const OpDefinition& op, int opset, std::string_view part) {
  std::vector<std::string> items;
  if (part == "first_opset") {
    items.push_back(absl::StrCat(op.first_opset()));
  } else if (part == "inputs") {
    for (const OpDefinition::InputSpec& input : op.inputs()) {
      if (op.Covers(input.traits, opset)) items.push_back(SpellOperand(input.name, input.traits));
    }
  } else if (part == "outputs") {
    for (const OpDefinition::OutputSpec& output : op.outputs())
      items.push_back(SpellOperand(output.name, output.traits));
    // One whose type changed is declared for each range of opsets.
    items.erase(std::ranges::unique(items).begin(), items.end());
  } else {
    for (const OpDefinition::AttributeSpec& attribute : op.attributes()) {
      if (op.Covers(attribute.traits, opset)) items.push_back(SpellAttribute(attribute));
    }
    std::ranges::sort(items);
  }
  return items;
}

bool Matches(std::vector<std::string> items, std::span<const std::string> allowed) {
  if (items.size() < allowed.size()) items.resize(allowed.size());
  return std::ranges::equal(items, allowed, [](const std::string& item, const std::string& any) {
    const std::set<std::string> spellings = absl::StrSplit(any, '|');
    return spellings.contains(item);
  });
}

TEST(Definitions, MatchTheSchemas) {
  std::map<std::string, int> newest_opsets;
  std::map<std::string, std::vector<int>> opsets_by_mismatch;
  std::ifstream file = OpenGenerated("schemas.txt");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    const OpDefinition* op = BuiltinOps().Find(fields.at(0));
    if (op == nullptr) continue;
    const int opset = std::stoi(fields.at(1));
    const std::string& part = fields.at(2);
    const auto theirs = std::span(fields).subspan(3);
    const std::vector<std::string> ours = SpellPart(*op, opset, part);
    newest_opsets[op->name()] = opset;
    if (Matches(ours, theirs)) continue;
    opsets_by_mismatch[absl::StrCat(op->name(), "'s ", part,
                                    "\n  ours:   ", absl::StrJoin(ours, "; "),
                                    "\n  ONNX's: ", absl::StrJoin(theirs, "; "))]
        .push_back(opset);
  }
  for (const auto& [mismatch, opsets] : opsets_by_mismatch)
    ADD_FAILURE() << mismatch << "\n  in opsets " << absl::StrJoin(opsets, ", ");
  for (const OpDefinition* op : StandardOps().All()) {
    if (absl::StrContains(op->name(), '.')) continue;  // Of another domain.
    EXPECT_EQ(newest_opsets[op->name()], kNewestOpset) << op->name() << " has no schema";
  }
}

}  // namespace
}  // namespace sluice
