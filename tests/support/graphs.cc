#include "tests/support/graphs.h"

#include <algorithm>
#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "config/onednn.h"
#include "core/elementwise/copy.h"
#include "core/simd/isa.h"
#include "core/tensor/storage.h"
#include "hwy/targets.h"

namespace sluice {
namespace {

// As a weight from a file is, so that the model may give back its memory.
Tensor Unshared(const Tensor& tensor) {
  const Layout dense = Ordered(tensor.dtype(), tensor.shape(), AxisOrder(tensor.layout()));
  if (!SameOffsets(tensor.layout(), dense)) return tensor;
  Tensor copy = NewTensor(dense);
  std::copy_n(tensor.data<std::byte>(), BytesOf(dense), copy.data<std::byte>());
  return copy;
}

}  // namespace

Tensor Floats(const Shape& shape, const std::vector<float>& values) {
  return OrThrow(Tensor::FromValues(shape, values));
}

Tensor Filled(const Shape& shape, float value) {
  return Floats(shape, std::vector<float>(Product(shape), value));
}

Tensor Random(const Shape& shape, std::mt19937& random) {
  Tensor tensor = NewTensor(DType::kFloat32, shape);
  std::normal_distribution<float> normal;
  for (float& value : tensor.values<float>()) value = normal(random);
  return tensor;
}

std::vector<double> Values(const Tensor& tensor) { return ValuesAs<double>(tensor); }

int64_t Draw(std::mt19937& random, int64_t least, int64_t most) {
  return std::uniform_int_distribution<int64_t>(least, most)(random);
}

std::string Difference(const Tensor& expected, const Tensor& actual, double relative,
                       double absolute) {
  if (expected.dtype() != actual.dtype() || expected.shape() != actual.shape()) {
    return absl::StrCat("got ", actual.dtype(), Dims{actual.shape()}, ", expected ",
                        expected.dtype(), Dims{expected.shape()});
  }
  if (kNarrowTypes.contains(expected.dtype())) {
    relative = absolute = 0;
  } else if (!kFloats.contains(expected.dtype())) {
    return ValuesAs<int64_t>(expected) == ValuesAs<int64_t>(actual) ? "" : "the integers differ";
  }
  const std::vector<double> a = Values(expected);
  const std::vector<double> b = Values(actual);
  for (size_t i = 0; i < a.size(); ++i) {
    const bool same = std::isnan(a[i]) ? std::isnan(b[i])
                      : std::isinf(a[i])
                          ? a[i] == b[i]
                          : std::abs(a[i] - b[i]) <= absolute + relative * std::abs(a[i]);
    if (!same)
      return absl::StrCat("element ", i, " is ", b[i], ", expected ", a[i], "; off by ",
                          b[i] - a[i]);
  }
  return "";
}

std::string DifferenceFromLargest(const Tensor& expected, const Tensor& actual, double share) {
  double largest = 0;
  for (const double value : Values(expected))
    largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
  return Difference(expected, actual, 0, share * largest);
}

bool OneDnnIsOn() { return OrThrow(ResolveSwitch(OneDnnFeature())).enabled; }

void ForceParallelLoops(int threads) {
  OrThrow(ConfigureThreads({.budget = threads,
                            .spin = std::chrono::microseconds(0),
                            .parallel_threshold = std::chrono::nanoseconds(0)}));
}

void ForEachIsa(absl::FunctionRef<void()> body) {
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    body();
    if (!HasVnni(target == HWY_AVX3 ? 64 : target == HWY_AVX2 ? 32 : 16)) continue;
    CapExtensionsForTest(Extension::kNone);
    const absl::Cleanup allow = [] { CapExtensionsForTest(Extension::kAll); };
    body();
  }
}

bool Preferring::Shun(Computation& computation, bool within_its_group) const {
  const auto is_preferred = [&](const Offer& offer) {
    return !within_its_group && offer.accepts() && offer.candidate->name == kernel_ &&
           offer.contender->backend->name() == backend_;
  };
  const bool taken = within_its_group || std::ranges::any_of(computation.offers, is_preferred);
  bool found = taken;
  for (Computation& part : computation.parts) found |= Shun(part, taken);
  for (Offer& offer : computation.offers) offer.shunned = found && !is_preferred(offer);
  return found;
}

std::string Outcome::BackendOf(std::string_view op) const {
  const auto step = std::ranges::find(steps, op, &NodeReport::op);
  return step == steps.end() ? "" : step->backend;
}

int64_t Outcome::Count(std::string_view kernel) const {
  return std::ranges::count(steps, kernel, &NodeReport::kernel);
}

Outcome Observe(Model& model, const Feeds& feeds) {
  std::vector<NodeReport> steps;
  std::vector<Tensor> outputs =
      model.Run(feeds, {.observer = [&](const NodeEvent& event) { steps.push_back(event.node); }});
  return {std::move(outputs), std::move(steps)};
}

std::string TestGraph::Input(const Tensor& sample) {
  std::string name = NewName();
  builder_.AddInput({name, sample.dtype()});
  feeds_.emplace(name, sample);
  return name;
}

std::string TestGraph::Sequence(const Tensor& sample) {
  std::string name = NewName();
  builder_.AddInput({name, sample.dtype(), std::vector<Dimension>(sample.rank())});
  feeds_.emplace(name, sample);
  return name;
}

std::string TestGraph::Constant(const Tensor& tensor) {
  std::string name = NewName();
  builder_.AddConstant(name, tensor);
  return name;
}

std::string TestGraph::Op(const std::string& op, const std::vector<std::string>& inputs,
                          Attributes attributes) {
  return MultiOp(op, inputs, 1, std::move(attributes))[0];
}

std::vector<std::string> TestGraph::MultiOp(const std::string& op,
                                            const std::vector<std::string>& inputs, int outputs,
                                            Attributes attributes) {
  std::vector<std::string> names(outputs);
  for (std::string& name : names) name = NewName();
  builder_.AddNode({.op = op, .opset = opset_, .attributes = std::move(attributes)}, inputs, names);
  return names;
}

void TestGraph::Output(const std::string& value) { builder_.AddOutput({value}); }

Graph TestGraph::Build() const {
  Graph graph = GraphBuilder(builder_).Build();
  for (Value& value : graph.values) {
    if (value.constant) value.constant = Unshared(*value.constant);
  }
  return graph;
}

std::unique_ptr<Model> TestGraph::Load(const SessionOptions& options,
                                       const ModelSetup& setup) const {
  return std::make_unique<Model>([&] { return Build(); }, options, setup);
}

Outcome TestGraph::Run(const SessionOptions& options, const ModelSetup& setup) const {
  return Observe(*Load(options, setup), feeds_);
}

TestGraph SmallResNet(int64_t side) {
  std::mt19937 random(1);
  TestGraph g;
  const auto conv = [&](const std::string& x, int64_t inputs, int64_t outputs, int64_t kernel,
                        int64_t stride) {
    return g.Op("Conv",
                {x, g.Constant(Random({outputs, inputs, kernel, kernel}, random)),
                 g.Constant(Random({outputs}, random))},
                {{"pads", Ints(4, kernel / 2)}, {"strides", Ints(2, stride)}});
  };
  const auto relu = [&](const std::string& x) { return g.Op("Relu", {x}); };
  std::string x = relu(conv(g.Input(Random({1, 8, side, side}, random)), 8, 16, 3, 1));
  x = g.Op("MaxPool", {x},
           {{"kernel_shape", Ints{3, 3}}, {"pads", Ints(4, 1)}, {"strides", Ints{2, 2}}});
  x = relu(g.Op("Add", {conv(relu(conv(x, 16, 16, 3, 1)), 16, 16, 3, 1), x}));
  x = relu(g.Op("Add", {conv(relu(conv(x, 16, 32, 3, 2)), 32, 32, 3, 1), conv(x, 16, 32, 1, 2)}));
  x = g.Op("Flatten", {g.Op("GlobalAveragePool", {x})});
  g.Output(g.Op("Gemm", {x, g.Constant(Random({10, 32}, random)), g.Constant(Random({10}, random))},
                {{"transB", 1}}));
  return g;
}

}  // namespace sluice

// NOLINTNEXTLINE: LeakSanitizer dictates the name.
extern "C" const char* __lsan_default_suppressions() {
  return
#include "tests/support/leaks.inc"
      ;
}

// oneDNN is not instrumented: its copies are seen, but not the atomics that order them when its
// primitive cache hands one thread's work to another.
// NOLINTNEXTLINE: ThreadSanitizer dictates the name.
extern "C" const char* __tsan_default_suppressions() { return "called_from_lib:libdnnl.so\n"; }
