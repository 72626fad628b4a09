// Through this a kernel's maker learns how its operands lie, and says how it wants them.
//
//   Kernel MakeNegation(const Negation& op, KernelBuilder& builder) {
//     return [x = builder.ReadContiguous(op.x), count = op.x.size()](const Call& call) {
//       for (int64_t i = 0; i < count; ++i) call.output<float>()[i] = -call.input<float>(x)[i];
//     };
//   }
//
// A maker never sees a node whose outputs are all empty.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/backend/kernel.h"
#include "core/ops/epilogue.h"
#include "core/ops/parameters.h"
#include "core/weights/packing.h"

namespace sluice {

class KernelBuilder {
 public:
  // How a value lies.
  struct Location {
    const Layout& layout;
    bool expendable = false;  // It has a buffer to itself, which nothing else will read.
  };

  // What the planner knows of the place where the kernel will run.
  struct Site {
    const Outputs& outputs;
    Team& team;
    WeightStore& weights;
    std::function<Location(const TypedValue&)> locate;
    std::function<Kernel(KernelBuilder&)> make_fallback;
    const Layout* destination = nullptr;  // Of the caller's buffer for output 0, if it has one.
    bool wants_narrow = false;  // The readers of its float32 result would round it to bfloat16.
  };

  // What the plan must provide. A layout of another type than its value asks for a conversion.
  struct Needs {
    struct Reading {
      const TypedValue* value;
      Layout layout;
      bool expendable = false;
    };

    std::vector<Reading> inputs;
    std::vector<Layout> outputs;
    Input overwrites;
    bool at_destination = false;
    std::vector<std::pair<Input, int64_t>> embeds;  // With their offsets in output 0.
    int64_t scratch_bytes = 0;
    int64_t own_bytes = 0;
    std::string description;
  };

  // The two flags are the candidate's traits.
  KernelBuilder(const Site& site, const Cost& work, bool widens, bool writes_narrow);

  Team& team() const { return site_.team; }
  int threads() const { return site_.team.width(); }

  // What the candidate estimated.
  const Cost& work() const { return work_; }

  // As the kernel would get it from Read().
  DType dtype(Operand x) const { return widens_ ? Widened(x.dtype()) : x.dtype(); }
  Layout layout(Operand x) const;

  // These give no Input for an operand that is left out. All but the first have it copied to a
  // dense layout, unless it lies as they ask already. Read each operand once.
  Input Read(Operand x);
  Input Read(Operand x, Layout dense);
  Input ReadContiguous(Operand x);
  Input ReadDenseRows(Operand x);  // Its last axis.
  const Layout& layout(Input input) const { return needs_.inputs[input.index].layout; }

  // Outputs are contiguous unless the kernel chooses another dense layout.
  const Layout& output(size_t index = 0) const { return needs_.outputs[index]; }
  void Produce(Layout dense, size_t index = 0) { needs_.outputs[index] = std::move(dense); }

  // Asks to write output 0 straight into the caller's buffer, which need not be dense, and returns
  // whether it will. An input that the op extends may then lie in its place already.
  bool ProduceAtDestination();
  const Layout* destination() const { return site_.destination; }

  // Asks that output 0 take the place of an input, and returns whether it will.
  bool Overwrite(Input input);

  // Asks that an input be computed where `part` lies, `offset` bytes into output 0, and returns
  // whether it will.
  bool Embed(Input input, const Layout& part, int64_t offset);

  // Returns an offset into Call::scratch, aligned to 64 bytes.
  int64_t ReserveScratch(int64_t bytes);

  // Returns a constant in a packed form, instead of reading it. `packing` gets it as layout() has
  // it. Plans share the forms of the model's weights, so only the first makes one.
  std::shared_ptr<const std::byte> Packed(Operand constant, const Packing& packing);

  // The same, but `packing` gets it as `given`: its own layout, or a dense one of any float type.
  std::shared_ptr<const std::byte> Packed(Operand constant, const Layout& given,
                                          const Packing& packing);

  // Makes the first back end's kernel for the same node, for data that this one cannot take. Call
  // it before all else, and then share its operands through Shared() and output().
  Kernel MakeFallback() { return site_.make_fallback(*this); }
  Input Shared(Operand x) const;

  // Counts memory that the kernel holds against the ceiling of the plan cache.
  void Account(int64_t bytes) { needs_.own_bytes += bytes; }

  // For `sluice explain`, where there is more to say than the candidate's name.
  void Describe(std::string description) { needs_.description = std::move(description); }

  Needs TakeNeeds() { return std::move(needs_); }

 private:
  const Site& site_;
  Cost work_;
  bool widens_;
  Needs needs_;
};

struct EpilogueInputs {
  Input bias;
  Input residual;
  bool in_place = false;  // The output takes the residual's place.
};

// Asks for the layouts that every kernel with an epilogue wants. Set the output's layout first.
EpilogueInputs ReadEpilogue(const Epilogue& epilogue, KernelBuilder& builder);

}  // namespace sluice
