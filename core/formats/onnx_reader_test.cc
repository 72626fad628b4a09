#include "core/formats/onnx_reader.h"

#include <algorithm>

#include "core/formats/file.h"
#include "core/formats/testing.h"

namespace sluice {
namespace {

using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Names = std::vector<std::string>;

// The fields of a node.
std::string Named(const std::string& name, int type, const std::string& value) {
  return Field(5, Field(1, name) + Field(20, type) + value);
}
std::string IntAttribute(const std::string& name, int64_t value) {
  return Named(name, 2, Field(3, value));
}
std::string GraphAttribute(const std::string& name, const std::string& graph) {
  return Named(name, 5, Field(6, graph));
}
std::string Reference(const std::string& name, const std::string& to) {
  return Field(5, Field(1, name) + Field(21, to));
}

std::string NodeProto(const std::string& op, const Names& inputs, const std::string& output,
                      const std::string& attributes = "") {
  std::string proto = Field(4, op) + Field(2, output) + attributes;
  for (const std::string& input : inputs) proto += Field(1, input);
  return proto;
}

// The fields of a graph.
std::string Step(const std::string& op, const Names& inputs, const std::string& output,
                 const std::string& attributes = "") {
  return Field(1, NodeProto(op, inputs, output, attributes));
}
std::string Vector(int type) {
  return Field(2, Field(1, Field(1, type) + Field(2, Field(1, Field(2, "n")))));
}
std::string Input(const std::string& name) {
  return Field(11, Field(1, name) + Vector(kOnnxFloat32));
}
std::string Output(const std::string& name, const std::string& type = Vector(kOnnxFloat32)) {
  return Field(12, Field(1, name) + type);
}
std::string Weight(const std::string& name, const std::string& data = RawData("abcd")) {
  return Field(5, Field(8, name) + TensorHeader(kOnnxFloat32, {1}) + data);
}

// The fields of a model.
std::string Import(int version, const std::string& domain = "", int field = 8) {
  return Field(field, Field(1, domain) + Field(2, version));
}
std::string MainGraph(const std::string& contents) {
  return Field(7, Input("x") + contents + Output("y"));
}
// From "a" to "b".
std::string Function(const std::string& name, const Names& nodes, const std::string& more = "") {
  std::string proto = Field(1, name) + Field(4, "a") + Field(5, "b") + more;
  for (const std::string& node : nodes) proto += Field(7, node);
  return Field(25, proto);
}

std::string Model(const std::string& contents) { return Import(18) + MainGraph(contents); }

std::string Refusal(const std::string& model) {
  return ErrorOf([&] { ParseOnnxModel(model); });
}

const Graph& Body(const Node& node) {
  return *std::get<std::shared_ptr<const Graph>>(node.attributes[0].second);
}

Names InputNames(const Graph& graph) {
  Names names;
  for (const ValueId input : graph.inputs) names.push_back(graph.values[input].name);
  return names;
}

const Value& ValueNamed(const Graph& graph, const std::string& name) {
  return *std::ranges::find(graph.values, name, &Value::name);
}

TEST(OnnxReader, SortsNodesAndKeepsDeclarations) {
  const Graph graph = ParseOnnxModel(Model(Step("Abs", {"a"}, "y") + Step("Neg", {"x"}, "a")));
  ASSERT_EQ(graph.nodes.size(), 2);
  EXPECT_EQ(graph.nodes[0].op, "Neg");
  EXPECT_EQ(graph.nodes[0].opset, 18);
  EXPECT_EQ(DescribeType(graph.input_specs[0]), "float32[n]");
}

TEST(OnnxReader, AMalformedGraphIsRefused) {
  EXPECT_THAT(Refusal(Model(Step("Neg", {"y"}, "y"))), HasSubstr("cycle"));
  EXPECT_THAT(Refusal(Model(Step("Neg", {"z"}, "y"))), HasSubstr("uses 'z'"));
  EXPECT_THAT(Refusal(Model(Step("Neg", {"x"}, "x"))), HasSubstr("defined twice"));
  EXPECT_THAT(Refusal(Model(Step("Neg", {"x"}, "y", IntAttribute("i", 1) + IntAttribute("i", 2)))),
              HasSubstr("'i' repeats"));
  EXPECT_THAT(Refusal(MainGraph(Step("Neg", {"x"}, "y"))), HasSubstr("which opset"));
}

TEST(OnnxReader, WhatIsNoModelIsNamedWithNoPath) {
  EXPECT_EQ(Refusal(Model("").substr(0, 20)),
            "cannot load the model's bytes: it is cut off, or not an ONNX model");
  EXPECT_THAT(Refusal("\x14\0\0\0ORTM\0\0"s), AllOf(HasSubstr("ORT format"), HasSubstr(".onnx")));
}

TEST(OnnxReader, TakesAnyIrVersionAndTheKnownOpsets) {
  const std::string graph = MainGraph(Step("Relu", {"x"}, "y"));
  for (const int ir : {3, 14, 99})
    EXPECT_EQ(Refusal(Field(1, ir) + Import(kNewestOpset) + graph), "");
  for (const int opset : {kOldestOpset - 1, kNewestOpset + 1})
    EXPECT_THAT(Refusal(Import(opset) + graph), HasSubstr("unsupported: opset"));
}

TEST(OnnxReader, TheHighestImportOfADomainBinds) {
  const std::string graph = MainGraph(Step("Softmax", {"x"}, "y"));
  for (const std::string& imports : {Import(11) + Import(13), Import(13) + Import(11),
                                     Import(1) + Import(13, "ai.onnx") + Import(20, "other")}) {
    EXPECT_EQ(ParseOnnxModel(imports + graph).nodes[0].opset, 13);
  }
  const std::string function =
      Function("F", {NodeProto("Softmax", {"a"}, "b")}, Import(11, "", 9) + Import(13, "", 9));
  EXPECT_EQ(ParseOnnxModel(Model(Step("F", {"x"}, "y")) + function).nodes[0].opset, 13);
}

TEST(OnnxReader, AnOutputsTypeIsNotGuessed) {
  const std::string outputs = Output("x", "") + Output("x", Vector(0));
  const Graph graph = ParseOnnxModel(Model(
      Step("If", {"x"}, "y", GraphAttribute("then_branch", outputs + Output("x"))) + outputs));
  for (const Graph* each : {&graph, &Body(graph.nodes[0])}) {
    EXPECT_FALSE(each->output_specs[0].has_dtype);
    EXPECT_FALSE(each->output_specs[1].has_dtype);
    EXPECT_TRUE(each->output_specs[1].shape);
    EXPECT_TRUE(each->output_specs[2].has_dtype);
  }
}

TEST(OnnxReader, ASubgraphsWeightIsAnInputOnlyIfItsNodeFeedsIt) {
  const auto body_of = [](const std::string& op, const Names& inputs, const std::string& body) {
    const std::string node = Step(op, inputs, "y", GraphAttribute("body", body + Weight("w")));
    return Graph(Body(ParseOnnxModel(Model(node)).nodes[0]));
  };
  const Graph branch = body_of("If", {"x"}, Input("w"));
  EXPECT_THAT(InputNames(branch), ElementsAre());
  EXPECT_TRUE(ValueNamed(branch, "w").constant);
  EXPECT_THAT(InputNames(body_of("Scan", {"x"}, Input("w") + Input("a"))), ElementsAre("a"));

  const std::string loop = Input("i") + Input("go") + Input("w");
  EXPECT_THAT(InputNames(body_of("Loop", {"x", ""}, loop)), ElementsAre("i", "go"));
  const Graph fed = body_of("Loop", {"x", "", "x"}, loop);
  EXPECT_THAT(InputNames(fed), ElementsAre("i", "go", "w"));
  EXPECT_FALSE(ValueNamed(fed, "w").constant);
}

// `graphs` counts the model's own.
std::string NestedIfs(int graphs) {
  std::string contents = Step("Neg", {"x"}, "y");
  while (--graphs > 0) {
    contents += Output("y");
    contents = Step("If", {"x"}, "y", GraphAttribute("then_branch", contents));
  }
  return contents;
}

TEST(OnnxReader, DeepNestingNamesTheDepthLimit) {
  EXPECT_EQ(Refusal(Model(NestedIfs(32))), "");
  const std::filesystem::path path = NewFolder() / "deep.onnx";
  for (const int graphs : {33, 34, 1000}) {
    const auto names_the_limit = AllOf(HasSubstr("over 32 deep"), HasSubstr("depth limit"));
    EXPECT_THAT(Refusal(Model(NestedIfs(graphs))), names_the_limit);
    ReplaceFile(path, Model(NestedIfs(graphs)));
    EXPECT_THAT(ErrorOf([&] { ReadOnnxModel(path); }), names_the_limit);
  }
}

TEST(OnnxReader, InlinesFunctionsWithTheirAttributes) {
  const Graph graph = ParseOnnxModel(
      Model(Step("F", {"x"}, "t", IntAttribute("along", 2)) + Step("F", {"t"}, "y")) +
      Function("F", {NodeProto("Softmax", {"a"}, "b", Reference("axis", "along"))}));
  ASSERT_EQ(graph.nodes.size(), 4);
  EXPECT_EQ(std::get<int64_t>(graph.nodes[0].attributes.at(0).second), 2);
  EXPECT_EQ(graph.nodes[2].op, "Softmax");
  EXPECT_TRUE(graph.nodes[2].attributes.empty());
  EXPECT_THAT(Refusal(Model(Step("F", {"x"}, "y")) + Function("F", {NodeProto("F", {"a"}, "b")})),
              HasSubstr("calls itself"));
}

std::string Level(int level) { return absl::StrCat("F", level); }

// Each function calls the one below it twice, and hands on the attribute "v".
std::string DoublingCalls(int levels, const std::string& leaf, const std::string& given = "") {
  std::string model = Model(Step(Level(levels), {"x"}, "y", given)) + Function(Level(0), {leaf});
  for (int level = 1; level <= levels; ++level) {
    model += Function(Level(level), {NodeProto(Level(level - 1), {"a"}, "t", Reference("v", "v")),
                                     NodeProto(Level(level - 1), {"t"}, "b", Reference("v", "v"))});
  }
  return model;
}

TEST(OnnxReader, CallsThatMultiplyMeetTheLimits) {
  const std::string small = NodeProto("Neg", {"a"}, "b");
  EXPECT_EQ(Refusal(DoublingCalls(5, small)), "");
  EXPECT_THAT(Refusal(DoublingCalls(30, small)), HasSubstr("limit of 1000000 nodes"));
  const std::string megabyte = Named("text", 3, Field(4, std::string(1 << 20, 'a')));
  EXPECT_THAT(Refusal(DoublingCalls(15, small + megabyte)), HasSubstr("limit of 2 GB"));
}

// Each function wraps the graph that it is given in an If, as each of `branches`.
std::string WrappingCalls(int levels, const Names& branches) {
  std::string uses;
  for (const std::string& branch : branches) uses += Reference(branch, "g");
  const std::string leaf = GraphAttribute("g", Step("Neg", {"x"}, "r") + Output("r"));
  std::string model = Model(Step(Level(levels), {"x"}, "y", leaf)) +
                      Function(Level(0), {NodeProto("If", {"a"}, "b", uses)});
  const std::string wrapped = GraphAttribute("g", Step("If", {"a"}, "r", uses) + Output("r"));
  for (int level = 1; level <= levels; ++level)
    model += Function(Level(level), {NodeProto(Level(level - 1), {"a"}, "b", wrapped)});
  return model;
}

TEST(OnnxReader, AGraphAttributeCountsAtEachUse) {
  EXPECT_EQ(Refusal(WrappingCalls(5, {"then_branch", "else_branch"})), "");
  EXPECT_THAT(Refusal(WrappingCalls(30, {"then_branch", "else_branch"})),
              HasSubstr("limit of 1000000 nodes"));
  EXPECT_THAT(Refusal(WrappingCalls(31, {"then_branch"})), HasSubstr("over 32 deep"));
}

std::string ExternalWeight(const std::string& location, const std::string& offset) {
  const auto entry = [](const std::string& key, const std::string& value) {
    return Field(13, Field(1, key) + Field(2, value));
  };
  return Model(Weight("y", Field(14, 1) + entry("location", location) + entry("offset", offset)));
}

TEST(OnnxReader, ExternalWeightsComeFromTheModelsFolderOnly) {
  const std::filesystem::path folder = NewFolder();
  ReplaceFile(folder / "w.bin", RawBytes<float>({1, 2}));
  const Graph graph = ParseOnnxModel(ExternalWeight("w.bin", "4"), folder);
  EXPECT_THAT(ValueNamed(graph, "y").constant->values<float>(), ElementsAre(2));
  for (const std::string& model :
       {ExternalWeight("w.bin", "5"), ExternalWeight("w.bin", "-4"),
        ExternalWeight("w.bin\0x"s, "0"), ExternalWeight(folder / "w.bin", "0"),
        ExternalWeight(".." / folder.filename() / "w.bin", "0")}) {
    EXPECT_THAT(ErrorOf([&] { ParseOnnxModel(model, folder); }), HasSubstr("the tensor 'y'"));
  }
  EXPECT_THAT(Refusal(ExternalWeight("w.bin", "0")), HasSubstr("by its path"));
}

TEST(OnnxReader, ASparseWeightBecomesDense) {
  const auto model = [](int64_t index) {
    const std::string values =
        Field(8, "y") + TensorHeader(kOnnxFloat32, {1}) + RawData(RawBytes<float>({5}));
    const std::string indices = TensorHeader(kOnnxInt64, {1}) + Field(7, index);
    return Model(Field(15, Field(1, values) + Field(2, indices) + Field(3, 3)));
  };
  const Graph graph = ParseOnnxModel(model(1));
  EXPECT_THAT(ValueNamed(graph, "y").constant->values<float>(), ElementsAre(0, 5, 0));
  EXPECT_THAT(Refusal(model(3)), HasSubstr("out of range"));
}

}  // namespace
}  // namespace sluice
