#include "kernels/onednn/primitive.h"

#include <cmath>
#include <future>

#include "absl/strings/match.h"
#include "kernels/onednn/magnitude.h"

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

// oneDNN's code generator keeps its first error for the life of the thread, and fails from then on.
// So a failure may be an earlier one's, and is tried once more on a new thread while this one
// waits.
dnnl::primitive Generate(const dnnl::primitive_desc_base& descriptor, Team& team) {
  try {
    return dnnl::primitive(descriptor.get());
  } catch (const dnnl::error&) {
    return std::async(std::launch::async,
                      [&] {
                        const OneDnnThreads threads(team);
                        return dnnl::primitive(descriptor.get());
                      })
        .get();
  }
}

void Reorder(const Descriptor& source, const void* from, const Descriptor& target, void* to,
             Team& team) {
  const OneDnnThreads threads(team);
  dnnl::memory input(source, OneDnnEngine(), const_cast<void*>(from));
  dnnl::memory output(target, OneDnnEngine(), to);
  Generate(dnnl::reorder::primitive_desc(input, output), team)
      .execute(threads.stream(), {{DNNL_ARG_FROM, input}, {DNNL_ARG_TO, output}});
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

std::shared_ptr<const std::byte> PackWeights(KernelBuilder& builder, Operand weights,
                                             const Layout& plain, const Descriptor& chosen) {
  const Descriptor given = DescriptorOf(plain);
  const auto bytes = static_cast<int64_t>(chosen.get_size());
  return builder.Packed(
      weights, {.format = FormatOf(plain, chosen),
                .bytes = bytes,
                .pack =
                    [&](const Tensor& tensor, std::byte* packed, Team& team) {
                      Reorder(given, tensor.data(), chosen, packed, team);
                      // It skips the padding, where the stock kernels multiply by 0.
                      if (!AllBelow(reinterpret_cast<const float*>(packed), bytes / 4, INFINITY))
                        Fail(absl::StatusCode::kUnimplemented, "a weight is not finite");
                    },
                .unpack =
                    [given, chosen](const std::byte* packed, const Tensor& tensor, Team& team) {
                      Reorder(chosen, packed, given, tensor.data(), team);
                    }});
}

std::string_view WhyNotOperands(std::initializer_list<Operand> operands) {
  for (const Operand operand : operands) {
    if (Widened(operand.dtype()) != DType::kFloat32) return kFloat32Only;
    if (operand.size() == 0) return "an operand is empty";
    if (operand.size() > std::numeric_limits<int32_t>::max() || operand.rank() >= DNNL_MAX_NDIMS)
      return "an operand is too large";
  }
  return "";
}

Estimate EstimateCall(const Cost& work) {
  return {.work = work, .call_ns = kCallOverheadNs, .making_ns = kCreationNs};
}

void ExecuteOnce(const OneDnnThreads& threads, Team& team, const dnnl::primitive_desc& descriptor,
                 const std::vector<Argument>& arguments, std::span<const void* const> data) {
  std::unordered_map<int, dnnl::memory> memories = {
      {DNNL_ARG_SCRATCHPAD, {descriptor.scratchpad_desc(), OneDnnEngine()}}};
  for (size_t i = 0; i < data.size(); ++i) {
    memories[arguments[i].id] = {arguments[i].descriptor, OneDnnEngine(),
                                 const_cast<void*>(data[i])};
  }
  Generate(descriptor, team).execute(threads.stream(), memories);
}

Primitive::Primitive(KernelBuilder& builder, const dnnl::primitive_desc& descriptor,
                     std::vector<Argument> arguments)
    : arguments_(std::move(arguments)) {
  RequireOptimized(descriptor);
  primitive_ = Generate(descriptor, builder.team());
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
