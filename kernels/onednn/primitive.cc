#include "kernels/onednn/primitive.h"

#include <cmath>

#include "absl/strings/match.h"
#include "kernels/stock/compute/row_loops.h"

namespace sluice {
namespace {

constexpr double kCallOverheadNs = 900;
constexpr double kCreationNs = 500e3;
constexpr int64_t kGeneratedCodeBytes = 128 << 10;

// Names the view as well as the target, since nodes may read one weight in different ways.
std::string FormatOf(const Layout& plain, const Descriptor& descriptor) {
  return absl::StrCat(Dims{plain.shape}, Dims{plain.strides}, " for oneDNN as ",
                      Dims{descriptor.get_padded_dims()}, Dims{descriptor.get_strides()},
                      Dims{descriptor.get_inner_blks()}, Dims{descriptor.get_inner_idxs()});
}

void Reorder(const Descriptor& source, const void* from, const Descriptor& target, void* to,
             Team& team) {
  const OneDnnThreads threads(team);
  dnnl::memory input(source, OneDnnEngine(), const_cast<void*>(from));
  dnnl::memory output(target, OneDnnEngine(), to);
  dnnl::reorder(input, output).execute(threads.stream(), input, output);
}

}  // namespace

Descriptor DescriptorOf(const Layout& layout) {
  return {layout.shape, dnnl::memory::data_type::f32, layout.strides};
}

Descriptor AnyLayout(const Shape& shape) {
  return {shape, dnnl::memory::data_type::f32, dnnl::memory::format_tag::any};
}

dnnl::primitive_attr PrimitiveAttributes(const dnnl::post_ops& post_ops) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_fpmath_mode(
      dnnl::fpmath_mode::strict);  // Whatever ONEDNN_DEFAULT_FPMATH_MODE says.
  attributes.set_post_ops(post_ops);
  return attributes;
}

void RequireOptimized(const dnnl::primitive_desc& descriptor) {
  if (!descriptor || absl::StrContains(descriptor.impl_info_str(), "ref")) {
    Fail(absl::StatusCode::kUnimplemented, "it has no optimised code for this node on this CPU");
  }
}

std::shared_ptr<const std::byte> PackWeights(KernelBuilder& builder, int input, const Layout& plain,
                                             const Descriptor& chosen) {
  const Descriptor given = DescriptorOf(plain);
  const auto bytes = static_cast<int64_t>(chosen.get_size());
  return builder.Packed(
      input, {.format = FormatOf(plain, chosen),
              .bytes = bytes,
              .pack =
                  [&](const Tensor& weights, std::byte* packed, Team& team) {
                    Reorder(given, weights.data(), chosen, packed, team);
                    // It skips the padding, where the stock kernels multiply by 0.
                    if (!AllBelow(reinterpret_cast<const float*>(packed), bytes / 4, INFINITY))
                      Fail(absl::StatusCode::kUnimplemented, "a weight is not finite");
                  },
              .unpack = [given, chosen](
                            const std::byte* packed, const Tensor& weights,
                            Team& team) { Reorder(chosen, packed, given, weights.data(), team); }});
}

absl::Status CheckOperands(const Task& task) {
  for (int input = 0; input < task.inputs(); ++input) {
    if (!task.has(input)) continue;
    if (task.dtype(input) != DType::kFloat32)
      return absl::UnimplementedError("it is used for float32 only");
    if (task.size(input) == 0) return absl::UnimplementedError("an operand is empty");
    if (task.size(input) > std::numeric_limits<int32_t>::max() ||
        task.rank(input) > DNNL_MAX_NDIMS - 1) {
      return absl::UnimplementedError("an operand is too large");
    }
  }
  return absl::OkStatus();
}

Estimate EstimateCall(const Task& task, const Cost& work) {
  const double threads = std::clamp<double>(work.nanoseconds() / 1500, 1, task.threads());
  return {.run = kCallOverheadNs * (task.threads() > 1 ? 2 : 1) + work.nanoseconds() / threads,
          .creation = kCreationNs};
}

void ExecuteOnce(const OneDnnThreads& threads, const dnnl::primitive_desc& descriptor,
                 const std::vector<Argument>& arguments, std::span<const void* const> data) {
  std::unordered_map<int, dnnl::memory> memories = {
      {DNNL_ARG_SCRATCHPAD, {descriptor.scratchpad_desc(), OneDnnEngine()}}};
  for (size_t i = 0; i < data.size(); ++i) {
    memories[arguments[i].id] = {arguments[i].descriptor, OneDnnEngine(),
                                 const_cast<void*>(data[i])};
  }
  dnnl::primitive(descriptor).execute(threads.stream(), memories);
}

Primitive::Primitive(KernelBuilder& builder, const dnnl::primitive_desc& descriptor,
                     std::vector<Argument> arguments)
    : arguments_(std::move(arguments)) {
  RequireOptimized(descriptor);
  primitive_ = dnnl::primitive(descriptor);
  arguments_.push_back({DNNL_ARG_SCRATCHPAD, descriptor.scratchpad_desc()});
  scratch_ = builder.ReserveScratch(static_cast<int64_t>(descriptor.scratchpad_desc().get_size()));
  idle_bindings_.push_back(TakeBinding());
  builder.Account(kGeneratedCodeBytes);
  builder.Describe(descriptor.impl_info_str());
}

void Primitive::Execute(const OneDnnThreads& threads, const Call& call,
                        std::span<const void* const> data) const {
  Binding binding = TakeBinding();
  for (size_t i = 0; i < data.size(); ++i)
    binding.memories[i].set_data_handle(const_cast<void*>(data[i]));
  binding.memories.back().set_data_handle(call.scratch + scratch_);
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), threads.stream().get(),
                             static_cast<int>(binding.arguments.size()), binding.arguments.data()),
      "oneDNN could not execute a primitive");
  const std::scoped_lock lock(mutex_);
  idle_bindings_.push_back(std::move(binding));
}

Primitive::Binding Primitive::TakeBinding() const {
  Binding binding;
  if (const std::scoped_lock lock(mutex_); !idle_bindings_.empty()) {
    binding = std::move(idle_bindings_.back());
    idle_bindings_.pop_back();
    return binding;
  }
  for (const Argument& argument : arguments_) {
    binding.memories.emplace_back(argument.descriptor, OneDnnEngine(), nullptr);
    binding.arguments.push_back({argument.id, binding.memories.back().get()});
  }
  return binding;
}

}  // namespace sluice
