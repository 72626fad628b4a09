// Small models for tests, built in memory.
//
//   TestGraph g;
//   g.Output(g.Op("Relu", {g.Input(Floats({2}, {-1, 1}))}));
//   EXPECT_THAT(Values(g.Run().outputs[0]), ElementsAre(0, 1));

#pragma once

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "core/graph/builder.h"
#include "core/session/model.h"

namespace sluice {

Tensor Floats(const Shape& shape, const std::vector<float>& values);
Tensor Filled(const Shape& shape, float value);
Tensor Random(const Shape& shape, std::mt19937& random);  // Standard normal float32.
std::vector<double> Values(const Tensor& tensor);

// A whole number from `least` to `most`.
int64_t Draw(std::mt19937& random, int64_t least, int64_t most);

// Empty if they agree in type, shape, NaNs and infinities, and elsewhere within
// absolute + relative * |expected|. Otherwise, the first difference.
std::string Difference(const Tensor& expected, const Tensor& actual, double relative,
                       double absolute);

// The same, within `share` of the largest finite value expected.
std::string DifferenceFromLargest(const Tensor& expected, const Tensor& actual, double share);

// The side of the switch that this cell is on.
bool OneDnnIsOn();

// Makes every loop parallel, on a budget of `threads`.
void ForceParallelLoops(int threads = 3);

// Runs `body` once with each instruction set that this CPU has, with and without VNNI.
void ForEachIsa(absl::FunctionRef<void()> body);

// Reaches oneDNN with small tensors, where the cell has it on.
inline SessionOptions Forced() { return {.placement = Placement::kOneDnn}; }

// Has a plan take one kernel wherever that accepts, whatever the rates of this CPU say.
class Preferring final : public Steering {
 public:
  explicit Preferring(std::string_view kernel, std::string_view backend = "stock")
      : kernel_(kernel), backend_(backend) {}

  void Steer(Computation& computation) override { Shun(computation, false); }

 private:
  // Returns whether the kernel takes it, or a part of it.
  bool Shun(Computation& computation, bool within_its_group) const;

  std::string_view kernel_;
  std::string_view backend_;
};

struct Outcome {
  std::vector<Tensor> outputs;
  std::vector<NodeReport> steps;

  // Of the first step that has this op; empty if there is none.
  std::string BackendOf(std::string_view op) const;

  // How many steps ran this kernel.
  int64_t Count(std::string_view kernel) const;
};

// What BackendOf() should give for an op that oneDNN supports.
inline std::string ForcedBackend() { return OneDnnIsOn() ? "onednn" : "stock"; }

// Throws Error.
Outcome Observe(Model& model, const Feeds& feeds);

class TestGraph {
 public:
  explicit TestGraph(int opset = kNewestOpset) : opset_(opset) {}

  // Each returns the name of its value. An input takes any shape, and is fed `sample`.
  std::string Input(const Tensor& sample);
  std::string Sequence(const Tensor& sample);  // Declares its rank, and that each size is open.
  std::string Constant(const Tensor& tensor);
  std::string Op(const std::string& op, const std::vector<std::string>& inputs,
                 Attributes attributes = {});
  std::vector<std::string> MultiOp(const std::string& op, const std::vector<std::string>& inputs,
                                   int outputs, Attributes attributes = {});
  void Output(const std::string& value);

  const Feeds& feeds() const { return feeds_; }

  // These throw Error. Each graph has weights of its own, for a model to take.
  Graph Build() const;
  std::unique_ptr<Model> Load(const SessionOptions& options = Forced(),
                              const ModelSetup& setup = {}) const;
  Outcome Run(const SessionOptions& options = Forced(), const ModelSetup& setup = {}) const;

 private:
  std::string NewName() { return absl::StrCat("v", names_++); }

  int opset_;
  int names_ = 0;
  GraphBuilder builder_;
  Feeds feeds_;
};

// A stem, two residual blocks, pooling and a classifier, on images of any size with 8 channels.
TestGraph SmallResNet(int64_t side);

}  // namespace sluice
