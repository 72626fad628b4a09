#include "kernels/onednn/primitive.h"

#include <algorithm>
#include <future>

#include "absl/strings/match.h"

namespace sluice {
namespace {

// A tie is not worth the time and memory that generating code takes.
constexpr double kClearWin = 1.05;
constexpr double kCreationNs = 500e3;
constexpr int64_t kGeneratedCodeBytes = 128 << 10;

dnnl::memory::data_type TypeOf(DType dtype) {
  switch (dtype) {
    case DType::kBFloat16:
      return dnnl::memory::data_type::bf16;
    case DType::kInt8:
      return dnnl::memory::data_type::s8;
    case DType::kUint8:
      return dnnl::memory::data_type::u8;
    case DType::kInt32:
      return dnnl::memory::data_type::s32;
    default:
      return dnnl::memory::data_type::f32;
  }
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

}  // namespace

void Reorder(const Descriptor& source, const void* from, const Descriptor& target, void* to,
             Team& team) {
  const OneDnnThreads threads(team);
  dnnl::memory input(source, OneDnnEngine(), const_cast<void*>(from));
  dnnl::memory output(target, OneDnnEngine(), to);
  Generate(dnnl::reorder::primitive_desc(input, output), team)
      .execute(threads.stream(), {{DNNL_ARG_FROM, input}, {DNNL_ARG_TO, output}});
}

Descriptor DescriptorOf(const Layout& layout) {
  return {layout.shape, TypeOf(layout.dtype), layout.strides};
}

Descriptor AnyLayout(DType dtype, const Shape& shape) {
  return {shape, TypeOf(dtype), dnnl::memory::format_tag::any};
}

// The number of an instruction set has the bits of all that it includes.
bool OneDnnMayUse(dnnl::cpu_isa isa) {
  static const auto best = static_cast<unsigned>(dnnl::get_effective_cpu_isa());
  return (best & static_cast<unsigned>(isa)) == static_cast<unsigned>(isa);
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

std::string_view WhyNotSizes(std::initializer_list<Operand> operands) {
  for (const Operand operand : operands) {
    if (operand.size() == 0) return "an operand is empty";
    // A split product makes its operands three times as large.
    if (operand.size() > std::numeric_limits<int32_t>::max() / 3 ||
        operand.rank() >= DNNL_MAX_NDIMS)
      return "an operand is too large";
  }
  return "";
}

std::string_view WhyNotOperands(std::initializer_list<Operand> operands) {
  const auto is_float = [](Operand x) { return Widened(x.dtype()) == DType::kFloat32; };
  return std::ranges::all_of(operands, is_float) ? WhyNotSizes(operands) : kFloat32Only;
}

Estimate EstimateCall(const Load& load, std::string_view priced_as) {
  return {.load = load, .priced_as = priced_as, .making_ns = kCreationNs, .reluctance = kClearWin};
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
