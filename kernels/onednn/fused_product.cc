#include "kernels/onednn/fused_product.h"

#include <cmath>

#include "core/elementwise/formula_loop.h"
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

// oneDNN's clamp replaces a NaN with a number. The fast primitive has the clamp and watches for
// that; the exact one lacks it, and our own clamp follows.
class FusedProduct {
 public:
  FusedProduct(KernelBuilder& builder, const ProductOperands& operands, DescribeProduct describe)
      : describe_(std::move(describe)),
        clamp_(operands.epilogue.clamp),
        source_(operands.source),
        epilogue_(ReadEpilogue(operands.epilogue, builder)) {
    if (epilogue_.residual && !epilogue_.in_place)
      copy_residual_.emplace(builder.output(), builder.output());
    const auto& [source, weights, bias, target] = operands.layouts;
    const Operand* constant = std::get_if<Operand>(&operands.weights);
    descriptors_ = {DescriptorOf(source),
                    constant != nullptr ? AnyLayout(weights.shape) : DescriptorOf(weights),
                    epilogue_.bias ? DescriptorOf(Contiguous(DType::kFloat32, bias)) : Descriptor(),
                    DescriptorOf(target)};

    const OneDnnThreads threads(builder.team());
    const dnnl::primitive_desc fast = Describe(clamp_);
    RequireOptimized(fast);
    descriptors_.weights = fast.weights_desc();
    fast_ = std::make_unique<Primitive>(builder, fast, Arguments());
    if (constant != nullptr) {
      packed_ = PackWeights(builder, *constant, weights, descriptors_.weights);
    } else {
      weights_ = std::get<Input>(operands.weights);
    }
    if (clamp_) {
      const Layout bound = Broadcast({DType::kFloat32}, builder.output().shape);
      exact_clamp_.emplace(FormulaOf("Clip", std::vector(3, DType::kFloat32)),
                           std::array{builder.output(), builder.output(), bound, bound});
    }
  }

  void Run(const Call& call) const {
    if (copy_residual_)
      copy_residual_->Run(call.input(epilogue_.residual), call.outputs[0], call.team);
    const std::array<const void*, 4> data = {call.input(source_),
                                             packed_ ? packed_.get() : call.input(weights_),
                                             call.input(epilogue_.bias), call.outputs[0]};
    const OneDnnThreads threads(call.team);
    if (clamp_ && exact_clamp_ && call.exact) {
      ExecuteOnce(threads, call.team, Describe(std::nullopt), Arguments(), data);
      exact_clamp_->Run(std::array<const void*, 3>{call.outputs[0], &clamp_->low, &clamp_->high},
                        call.outputs[0], call.team);
      return;
    }
    fast_->Execute(threads, call, data);
    if (clamp_ && threads.SawInvalidOperation()) throw NeedsExactRun();
  }

 private:
  dnnl::primitive_desc Describe(const std::optional<Clamp>& clamp) const {
    dnnl::post_ops post_ops;
    if (epilogue_.residual) post_ops.append_sum();
    if (clamp && clamp->low == 0 && std::isinf(clamp->high)) {
      post_ops.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
    } else if (clamp) {
      post_ops.append_eltwise(dnnl::algorithm::eltwise_clip, clamp->low, clamp->high);
    }
    Descriptors descriptors = descriptors_;
    descriptors.attributes = PrimitiveAttributes(post_ops);
    return describe_(descriptors);
  }

  std::vector<Argument> Arguments() const {
    return {{DNNL_ARG_SRC, descriptors_.source},
            {DNNL_ARG_WEIGHTS, descriptors_.weights},
            {DNNL_ARG_BIAS, descriptors_.bias},
            {DNNL_ARG_DST, descriptors_.target}};
  }

  DescribeProduct describe_;
  std::optional<Clamp> clamp_;
  Input source_;
  Input weights_;
  EpilogueInputs epilogue_;
  Descriptors descriptors_;
  std::unique_ptr<Primitive> fast_;
  std::shared_ptr<const std::byte> packed_;
  std::optional<FormulaLoop>
      copy_residual_;  // The sum post-op adds to what the output already holds.
  std::optional<FormulaLoop> exact_clamp_;
};

}  // namespace

std::string_view WhyNotProduct(Operand source, Operand weights, const Epilogue& epilogue) {
  if (epilogue.clamp && !NanRaisesInvalidFlag())
    return "this CPU would not tell when it drops a NaN";
  return WhyNotOperands({source, weights});
}

Kernel MakeProduct(KernelBuilder& builder, const ProductOperands& operands,
                   DescribeProduct describe) {
  return [product = std::make_shared<const FusedProduct>(builder, operands, std::move(describe))](
             const Call& call) { product->Run(call); };
}

}  // namespace sluice
