// What every oneDNN kernel needs: descriptors, and a primitive that any number of
// threads can run at once.

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/backend/backend.h"
#include "kernels/onednn/threads.h"

namespace sluice {

using Descriptor = dnnl::memory::desc;

// The second leaves the layout to the primitive.
Descriptor DescriptorOf(const Layout& layout);
Descriptor AnyLayout(DType dtype, const Shape& shape);

bool OneDnnMayUse(dnnl::cpu_isa isa);

// With the scratchpad left to the caller, without which a primitive is not thread-safe.
dnnl::primitive_attr PrimitiveAttributes(const dnnl::post_ops& post_ops = {});

// Declines a descriptor that is empty, or that names reference code, which is far slower than ours.
void RequireOptimized(const dnnl::primitive_desc& descriptor);

inline constexpr std::string_view kFloat32Only = "it is used for float32 only";

// Why oneDNN would not take a node, whatever its op: a size, and for the second also a type other
// than a float. Empty if it may be asked.
std::string_view WhyNotSizes(std::initializer_list<Operand> operands);
std::string_view WhyNotOperands(std::initializer_list<Operand> operands);

// For a primitive that does `load`, at the rates of that name.
Estimate EstimateCall(const Load& load, std::string_view priced_as);

struct Argument {
  int id;
  Descriptor descriptor;
};

void Reorder(const Descriptor& source, const void* from, const Descriptor& target, void* to,
             Team& team);

// For a rare path: makes the primitive, or finds it in oneDNN's own cache, on every call.
void ExecuteOnce(const OneDnnThreads& threads, Team& team, const dnnl::primitive_desc& descriptor,
                 const std::vector<Argument>& arguments, std::span<const void* const> data);

class Primitive {
 public:
  // Call it under OneDnnThreads. Reserves the primitive's scratch, and names it for `explain`.
  Primitive(KernelBuilder& builder, const dnnl::primitive_desc& descriptor,
            std::vector<Argument> arguments);

  // `data` is in the order of the arguments.
  void Execute(const OneDnnThreads& threads, const Call& call,
               std::span<const void* const> data) const;

 private:
  // A memory object holds one pointer, so calls that overlap need objects of their own.
  struct Binding {
    std::vector<dnnl::memory> memories;
    std::vector<dnnl_exec_arg_t> arguments;
  };

  Binding TakeBinding() const;

  dnnl::primitive primitive_;
  std::vector<Argument> arguments_;
  int64_t scratch_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<Binding> idle_bindings_;
};

}  // namespace sluice
