// The ops that a session knows, and the kernels that may run them.

#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/registry/expander.h"
#include "core/registry/kernel.h"

namespace sluice {

// What a dynamic op may ask of the run.
class DynamicContext {
 public:
  virtual ~DynamicContext() = default;
  virtual Team& team() = 0;

  // Runs the graph in the named attribute. The values that it captures are supplied.
  virtual std::vector<Tensor> RunSubgraph(std::string_view attribute,
                                          std::vector<Tensor> inputs) = 0;
};

// The three ways to define an op. Each checks the node, and throws Error if it is wrong.
using Rule = std::function<Analysis(const Op&)>;
using Composite = std::function<void(Expander&)>;
// For an op whose output shapes come from computing it. Every input is a constant.
using Dynamic = std::function<std::vector<Tensor>(const Op&, DynamicContext&)>;

// Expands the forms of an op that its rule does not cover, and returns whether this was one.
using Rewrite = std::function<bool(Expander&)>;

using KernelMaker = std::function<Kernel(KernelBuilder&)>;

// The nanoseconds that a kernel is expected to take.
struct Estimate {
  double run = 0;
  double creation = 0;
};

// An alternative to the stock kernel.
struct AcceleratedKernel {
  // Or why it cannot run the node.
  absl::StatusOr<Estimate> (*estimate)(const KernelBuilder&) = nullptr;

  // May still decline, with Unsupported(), when that takes asking the library.
  KernelMaker make;

  // In place of `make`, for a kernel that takes the stock kernel's layouts and falls back on it.
  Kernel (*wrap)(KernelBuilder&, Kernel stock) = nullptr;
};

struct Arity {
  int least = 1;
  int most = least;
};
inline constexpr int kVariadic = 1 << 30;

struct OpRow {
  std::string_view name;
  Arity inputs;
  DTypeSet types = kAllTypes;  // Of input `typed_input`.

  Rewrite rewrite;  // Optional, and tried first.

  // One of these; or the last two, if the op can be inlined when its value inputs are constant.
  Rule rule;
  Composite composite;
  Dynamic dynamic;

  KernelMaker stock;  // Unless the rule itself gives a kernel or a view.
  std::optional<AcceleratedKernel> onednn;

  std::vector<int> value_inputs;      // Those whose values, not only shapes, the definition reads.
  std::vector<int> type_only_inputs;  // Those whose values never matter.
  int typed_input = 0;
  std::string_view computed_by;  // The op that does a composite's heavy work.
  bool widens = false;           // Half precision is cast to float32 and back around it.
  bool random = false;
};

class Registry {
 public:
  void Add(OpRow row);
  void AddOneDnn(std::string_view op, AcceleratedKernel kernel);

  // The kernel for an operation that only a pass makes, and that no model can name.
  void AddFused(std::string_view name, KernelMaker stock);
  const OpRow& Fused(std::string_view name) const { return fused_.at(name); }

  // Null if there is none.
  const OpRow* Find(std::string_view op) const;

  const std::map<std::string_view, OpRow>& rows() const { return rows_; }

 private:
  std::map<std::string_view, OpRow> rows_;
  std::map<std::string_view, OpRow> fused_;
};

// The checks that every op shares: the number of inputs, and the type that its row names.
void CheckAgainstRow(const Op& op, const OpRow& row);

}  // namespace sluice
