// What a shape rule finds out about a node, and how a kernel is made for it.
//
// A kernel is made once for given shapes, strides and thread count, and then called from any
// number of threads. It fills outputs that the plan owns.

#pragma once

#include <any>
#include <cstddef>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/registry/op.h"
#include "core/threading/team.h"

namespace sluice {

struct Call {
  std::span<const void* const> inputs;  // Null for one that is left out.
  std::span<void* const> outputs;
  std::byte* scratch;
  Team& team;
  bool exact;  // See NeedsExactRun.

  template <class T = std::byte>
  const T* input(size_t index) const {
    return index < inputs.size() ? static_cast<const T*>(inputs[index]) : nullptr;
  }

  template <class T = std::byte>
  T* output(size_t index = 0) const {
    return static_cast<T*>(outputs[index]);
  }
};

using Kernel = std::function<void(const Call&)>;

// Thrown by a kernel whose fast path mishandles NaN or infinity, once it finds that it met one.
// The plan then runs again from its inputs, with Call::exact set.
class NeedsExactRun : public std::exception {};

struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

// Work that a convolution or matmul does on its result before storing it: it adds input kBias
// along one axis, then input kResidual, then clamps.
struct Epilogue {
  static constexpr int kBias = 2;
  static constexpr int kResidual = 3;

  int64_t bias_axis = 0;
  std::optional<Clamp> clamp;
};

// The answer of an op's shape rule.
struct Analysis {
  std::vector<TensorType> outputs;
  Cost cost;  // When left at zero, that of reading and writing each operand once.
  double flops = 0;

  // A rule sets one of these three.
  std::any parameters;  // For the kernels in the op's row.
  Kernel kernel;        // The stock kernel itself, for contiguous operands.
  std::function<std::optional<View>(const Layout&)> view;  // Of input 0; none if it needs a copy.

  std::optional<Epilogue> epilogue;  // Set if the op can take one.
};

// A node for which a kernel is sought.
class Task : public Op {
 public:
  Task(Op op, const Analysis& analysis, int threads)
      : Op(std::move(op)), analysis_(&analysis), threads_(threads) {}

  const Analysis& analysis() const { return *analysis_; }
  const TensorType& result(int output = 0) const { return analysis_->outputs[output]; }
  int threads() const { return threads_; }

  template <class T>
  const T& parameters() const {
    return std::any_cast<const T&>(analysis_->parameters);
  }

  std::optional<Clamp> clamp() const {
    return analysis_->epilogue ? analysis_->epilogue->clamp : std::nullopt;
  }

 private:
  const Analysis* analysis_;
  int threads_;
};

// A form of a constant that suits some kernel.
struct Packing {
  std::string format;  // Names the form, so that plans share it.
  int64_t bytes = 0;
  std::function<void(const Tensor& weight, std::byte* packed, Team&)> pack;

  // Optional. With it the form can stand in for the weight, whose memory is then given back.
  std::function<void(const std::byte* packed, const Tensor& weight, Team&)> unpack;
};

class WeightCache;

// Through this a kernel's maker learns how its operands lie, and says how it wants them.
class KernelBuilder : public Task {
 public:
  // What the plan must provide.
  struct Needs {
    std::vector<Layout> inputs;
    std::vector<bool> reads;  // False for an input that the kernel keeps in a packed form.
    std::vector<Layout> outputs;
    std::optional<int> overwrites;
    std::vector<std::pair<int, int64_t>> embeds;  // Inputs, and their offsets in output 0.
    int64_t scratch_bytes = 0;
    int64_t own_bytes = 0;
    std::string description;
  };

  // `expendable` marks the inputs that have a buffer to themselves, which nothing else will read.
  KernelBuilder(const Task& task, std::vector<Layout> inputs, std::vector<bool> expendable,
                Team& team, WeightCache& weights);

  Team& team() const { return team_; }
  const Layout& input(int index) const { return needs_.inputs[index]; }
  const Layout& output(int index = 0) const { return needs_.outputs[index]; }

  // Has the input copied to a dense layout, unless it lies so already.
  void Demand(int index, Layout dense);
  void DemandContiguous(int index) { Demand(index, Contiguous(dtype(index), shape(index))); }

  // Outputs are contiguous unless the kernel chooses another dense layout.
  void Produce(Layout dense, int index = 0) { needs_.outputs[index] = std::move(dense); }

  // Asks that output 0 take the place of an input, and returns whether it will.
  bool Overwrite(int index);

  // Asks that an input be computed where `part` lies, `offset` bytes into output 0, and returns
  // whether it will.
  bool Embed(int index, const Layout& part, int64_t offset);

  // Returns an offset into Call::scratch, aligned to 64 bytes.
  int64_t ReserveScratch(int64_t bytes);

  // Returns a constant input in a packed form. Plans share it, so only the first packs it.
  std::shared_ptr<const std::byte> Packed(int index, const Packing& packing);

  // Counts memory that the kernel holds against the ceiling of the plan cache.
  void Account(int64_t bytes) { needs_.own_bytes += bytes; }

  // For `sluice explain`.
  void Describe(std::string description) { needs_.description = std::move(description); }

  Needs& needs() { return needs_; }

 private:
  Needs needs_;
  std::vector<bool> expendable_;
  Team& team_;
  WeightCache& weights_;
};

}  // namespace sluice
