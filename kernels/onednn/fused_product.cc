#include "kernels/onednn/fused_product.h"

#include <cmath>

#include "kernels/onednn/invalid_flag.h"

namespace sluice {
namespace {

// Emulators such as Valgrind do not keep the flag.
bool NanRaisesInvalidFlag() {
  TakeInvalidFlag();
  float value = NAN;
  asm volatile("maxss %0, %0" : "+x"(value));
  return TakeInvalidFlag();
}

// Its inputs are the values and the two float32 bounds.
Formula ClampOf(DType dtype) {
  Formula formula({dtype, DType::kFloat32, DType::kFloat32});
  formula.Cast(formula.Apply("Clip", {formula.Cast(0, DType::kFloat32), 1, 2}), dtype);
  return formula;
}

}  // namespace

std::string_view WhyNotEpilogue(const Epilogue& epilogue) {
  if (epilogue.activation != nullptr) return "its own activation would mishandle NaN";
  if (epilogue.clamp && !NanRaisesInvalidFlag())
    return "this CPU would not tell when it drops a NaN";
  return "";
}

FusedProduct::FusedProduct(KernelBuilder& builder, Descriptors descriptors,
                           const Epilogue& epilogue, DescribeProduct describe,
                           const std::vector<Argument>& extras)
    : descriptors_(std::move(descriptors)),
      describe_(std::move(describe)),
      clamp_(epilogue.clamp),
      residual_(builder.Read(epilogue.residual, builder.output())) {
  const Layout& output = builder.output();
  if (residual_ && !builder.Overwrite(residual_)) copy_residual_.emplace(output, output);

  const OneDnnThreads threads(builder.team());
  const dnnl::primitive_desc fast = Describe(clamp_);
  RequireOptimized(fast);
  descriptors_.weights = fast.weights_desc();
  arguments_ = {{DNNL_ARG_DST, descriptors_.target},
                {DNNL_ARG_SRC, descriptors_.source},
                {DNNL_ARG_WEIGHTS, descriptors_.weights},
                {DNNL_ARG_BIAS, descriptors_.bias}};
  arguments_.insert(arguments_.end(), extras.begin(), extras.end());
  fast_ = std::make_unique<Primitive>(builder, fast, arguments_);
  if (clamp_ && kFloats.contains(output.dtype)) {
    const Layout bound = Broadcast({DType::kFloat32}, output.shape);
    exact_clamp_.emplace(ClampOf(output.dtype), std::array{output, output, bound, bound});
  }
}

void FusedProduct::Run(const Call& call, std::span<const void* const> operands) const {
  if (copy_residual_) copy_residual_->Run(call.input(residual_), call.outputs[0], call.team);
  std::array<const void*, 4 + kMostExtras> all = {call.outputs[0]};
  std::ranges::copy(operands, all.begin() + 1);
  const std::span data(all.data(), arguments_.size());
  const OneDnnThreads threads(call.team);
  if (clamp_ && exact_clamp_ && call.exact) {
    ExecuteOnce(threads, call.team, Describe(std::nullopt), arguments_, data);
    exact_clamp_->Run(std::array<const void*, 3>{call.outputs[0], &clamp_->low, &clamp_->high},
                      call.outputs[0], call.team);
    return;
  }
  fast_->Execute(threads, call, data);
  if (exact_clamp_ && threads.SawInvalidOperation()) throw NeedsExactRun();
}

dnnl::primitive_desc FusedProduct::Describe(const std::optional<Clamp>& clamp) const {
  dnnl::post_ops post_ops;
  if (residual_) post_ops.append_sum();
  if (clamp && clamp->low == 0 && std::isinf(clamp->high)) {
    post_ops.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  } else if (clamp) {
    post_ops.append_eltwise(dnnl::algorithm::eltwise_clip, clamp->low, clamp->high);
  }
  Descriptors descriptors = descriptors_;
  descriptors.attributes = PrimitiveAttributes(post_ops);
  return describe_(std::move(descriptors));
}

}  // namespace sluice
