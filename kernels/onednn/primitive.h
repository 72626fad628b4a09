// What every oneDNN kernel needs: descriptors, packed weights, and a primitive that any number of
// threads can run at once.

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/backend/backend.h"
#include "kernels/onednn/threads.h"

namespace sluice {

using Descriptor = dnnl::memory::desc;

// Of float32. The second leaves the layout to the primitive.
Descriptor DescriptorOf(const Layout& layout);
Descriptor AnyLayout(const Shape& shape);

// With the scratchpad left to the caller, without which a primitive is not thread-safe.
dnnl::primitive_attr PrimitiveAttributes(const dnnl::post_ops& post_ops = {});

// Declines a descriptor that is empty, or that names reference code, which is far slower than ours.
void RequireOptimized(const dnnl::primitive_desc& descriptor);

// Puts a constant, which lies as `plain`, into the layout that a primitive chose.
std::shared_ptr<const std::byte> PackWeights(KernelBuilder& builder, Operand weights,
                                             const Layout& plain, const Descriptor& chosen);

inline constexpr std::string_view kFloat32Only = "it is used for float32 only";

// Why oneDNN would not take a node, whatever its op: a type or a size. Empty if it may be asked.
std::string_view WhyNotOperands(std::initializer_list<Operand> operands);

// For a primitive that does `work`.
Estimate EstimateCall(const Cost& work);

struct Argument {
  int id;
  Descriptor descriptor;
};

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
