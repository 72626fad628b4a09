// Ops that stand for a few of the standard's. Taken apart, they are grouped as the original was.

#include <algorithm>

#include "core/ops/compose.h"
#include "core/ops/microsoft/families.h"
#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"

namespace sluice::microsoft {
namespace {

constexpr std::string_view kActivation = "activation";

Operand WithBias(Operand x, Operand bias) {
  if (!bias) return x;
  x.RequireRank(1, kMaxRank);
  bias.RequireShape({x.shape().back()});
  return x + bias;
}

Operand Gelu(const TypedNode& /*node*/, Operand x) { return Apply("Gelu", {x}); }

Operand BiasGelu(const TypedNode& /*node*/, Operand x, Operand bias) {
  return Apply("Gelu", {WithBias(x, bias)});
}

Operand FastGelu(const TypedNode& /*node*/, Operand x, Operand bias) {
  return Apply("Gelu", {WithBias(x, bias)}, {{"approximate", "tanh"}});
}

Operand QuickGelu(const TypedNode& node, Operand x) {
  return Apply("Swish", {x}, {{"alpha", node.Float("alpha")}});
}

// With `batch_inside`, the batch's axes lie between the two of the matrix.
Operand AsMatrices(Operand x, bool transposed, bool batch_inside) {
  if (batch_inside) x.RequireRank(3, kMaxRank);
  if (x.rank() < 2 || (!transposed && !batch_inside)) return x;
  Ints order = Iota(x.rank());
  if (batch_inside) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (transposed) std::swap(order.end()[-2], order.end()[-1]);
  return Transpose(x, order);
}

Operand FusedMatMul(const TypedNode& node, Operand a, Operand b) {
  return MatMul(AsMatrices(a, node.Flag("transA"), node.Flag("transBatchA")),
                AsMatrices(b, node.Flag("transB"), node.Flag("transBatchB"))) *
         node.Float("alpha");
}

// One of the standard's ops, or none.
struct Activation {
  std::string op;
  Attributes attributes;
  std::vector<float> further_inputs;
};

Activation ActivationOfConv(const TypedNode& node) {
  node.Choice(kActivation,
              {"", "Clip", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu", "Sigmoid", "Tanh"});
  const auto& name = node.Get<std::string>(kActivation);
  const auto numbers = node.GetOr("activation_params", std::vector<float>());
  const auto require_count = [&](size_t count) {
    Require(numbers.size() == count, "activation_params has ", numbers.size(), " values: expected ",
            count, " for ", name);
  };
  if (name == "Clip") {
    require_count(2);
    return {.op = name, .further_inputs = numbers};
  }
  if (name == "HardSigmoid") {
    require_count(2);
    return {name, {{"alpha", numbers[0]}, {"beta", numbers[1]}}};
  }
  if (name == "LeakyRelu") {
    require_count(1);
    return {name, {{"alpha", numbers[0]}}};
  }
  return {name};
}

// The attribute activation_alpha is the activation's alpha, and so on.
Activation ActivationOfGemm(const TypedNode& node) {
  node.Choice(kActivation, {"", "Elu", "HardSigmoid", "LeakyRelu", "Relu", "Selu", "Sigmoid",
                            "Softplus", "Softsign", "Tanh", "ThresholdedRelu"});
  Activation activation = {node.Get<std::string>(kActivation)};
  for (const char* name : {"alpha", "beta", "gamma"}) {
    const std::string given = absl::StrCat(kActivation, "_", name);
    if (node.Has(given)) activation.attributes.emplace_back(name, node.Float(given));
  }
  return activation;
}

Operand Activate(const TypedNode& node, Operand x) {
  const auto activation = node.Prepared<Activation>();
  if (activation->op.empty()) return x;
  Operands inputs = {x};
  for (const float number : activation->further_inputs) inputs.push_back(Scalar(x, number));
  return Apply(activation->op, inputs, activation->attributes);
}

Attributes AttributesOfProduct(const TypedNode& node) {
  Attributes attributes = node.attributes();
  std::erase_if(attributes, [](const auto& each) { return each.first.starts_with(kActivation); });
  return attributes;
}

Operand FusedConv(const TypedNode& node, Operand x, Operand weights, Operand bias,
                  Operand residual) {
  const Operand y = Apply("Conv", {x, weights, bias}, AttributesOfProduct(node));
  if (residual) residual.RequireShape(y.shape());
  return Activate(node, residual ? y + residual : y);
}

Operand FusedGemm(const TypedNode& node, Operand a, Operand b, Operand c) {
  return Activate(node, Apply("Gemm", {a, b, c}, AttributesOfProduct(node)));
}

// As |a|² - 2 a·b + |b|², which needs no difference for each pair of rows.
Operand CDist(const TypedNode& node, Operand a, Operand b) {
  const bool takes_root = node.Choice("metric", {"sqeuclidean", "euclidean"}) == 1;
  a.RequireRank(2);
  b.RequireRank(2);
  b.RequireShape({b.shape()[0], a.shape()[1]});
  const auto squared_lengths = [](Operand x) {
    return Derive("squared lengths", {x}, [&] { return Reduce("ReduceSumSquare", x, {1}); });
  };
  const Operand sum = MatMul(a, Transpose(b, {1, 0})) * -2 + squared_lengths(a) +
                      Reshape(squared_lengths(b), {b.shape()[0]});
  const Operand squares = Apply("Abs", {sum});  // Rounding may take a sum below 0.
  return takes_root ? Apply("Sqrt", {squares}) : squares;
}

void DefineGelus(OpRegistry& ops) {
  ops.Define("com.microsoft.Gelu").Input("X", kFloats).Output("Y").Expand(Gelu);
  ops.Define("com.microsoft.BiasGelu")
      .Input("A", kFloats)
      .Input("B")
      .Output("C")
      .Expand(BiasGelu)
      .InFloat32();
  ops.Define("com.microsoft.FastGelu")
      .Input("X", kFloats)
      .Input("bias", kOptional)
      .Output("Y")
      .Expand(FastGelu)
      .InFloat32();
  ops.Define("com.microsoft.QuickGelu")
      .Input("X", kFloats)
      .Output("Y")
      .Attribute("alpha", 1.702F)
      .Expand(QuickGelu);
}

OpDefinition& DefineMatMul(OpRegistry& ops, std::string_view name) {
  return ops.Define(name)
      .Input("A", kFloats)
      .Input("B")
      .Output("Y")
      .Attribute("alpha", 1.0F)
      .Attribute("transA", 0)
      .Attribute("transB", 0)
      .Expand(FusedMatMul)
      .ComputedBy("MatMul");
}

}  // namespace

void DefineFused(OpRegistry& ops) {
  DefineGelus(ops);
  DefineMatMul(ops, "com.microsoft.TransposeMatMul");  // Its name in older files.
  DefineMatMul(ops, "com.microsoft.FusedMatMul")
      .Attribute("transBatchA", 0)
      .Attribute("transBatchB", 0);
  WithConvAttributes(ops.Define("com.microsoft.FusedConv"))
      .Input("X", kFloats)
      .Input("W")
      .Input("B", kOptional)
      .Input("Z", kOptional)
      .Output("Y")
      .Attribute(kActivation, "")
      .Attribute("activation_params", AttributeKind::kFloats)
      .Prepare(ActivationOfConv)
      .Expand(FusedConv)
      .ComputedBy("Conv");
  WithGemmAttributes(ops.Define("com.microsoft.FusedGemm"))
      .Input("A", kFloats)
      .Input("B")
      .Input("C", kOptional)
      .Output("Y")
      .Attribute(kActivation, "")
      .Attribute("activation_alpha", AttributeKind::kFloat)
      .Attribute("activation_beta", AttributeKind::kFloat)
      .Attribute("activation_gamma", AttributeKind::kFloat)
      .Prepare(ActivationOfGemm)
      .Expand(FusedGemm)
      .ComputedBy("MatMul");
  // What core/passes/keep_quantized.cc leaves of either, once it has taken out the product.
  ops.DefinePrivate("DetachedActivation").Input("X").Output("Y").AnyAttributes().Expand(Activate);
  ops.Define("com.microsoft.CDist")
      .Input("A", DTypeSet{DType::kFloat32, DType::kFloat64})
      .Input("B")
      .Output("C")
      .Attribute("metric", "sqeuclidean")
      .Expand(CDist)
      .ComputedBy("MatMul");
}

}  // namespace sluice::microsoft
