// Ops that are a formula. Chains of them are fused, so the expansions here cost no extra pass.

#include "core/ops/standard/elementwise.h"

#include <limits>

#include "core/elementwise/narrow_casts.h"
#include "core/graph/onnx_types.h"
#include "core/ops/compose.h"
#include "core/ops/elementwise.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/strings.h"

namespace sluice {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

DTypeSet TypesOf(std::string_view function) { return FindFunction(function).types(); }

// The rule of an op that is one function of core/elementwise/function.h.
auto Applying(std::string_view function) {
  return [function](const TypedNode& /*node*/, const Operands& inputs) {
    return Elementwise::Of(function, inputs);
  };
}

// The same, for a function that has the op's name.
Elementwise InferNamesake(const TypedNode& node, const Operands& inputs) {
  return Elementwise::Of(node.op(), inputs);
}

Elementwise InferMod(const TypedNode& node, Operand a, Operand b) {
  return Elementwise::Of(node.Flag("fmod") ? "Fmod" : "Mod", {a, b});
}

Elementwise InferBitShift(const TypedNode& node, Operand x, Operand count) {
  const bool left = node.Choice("direction", {"LEFT", "RIGHT"}) == 0;
  return Elementwise::Of(left ? "ShiftLeft" : "ShiftRight", {x, count});
}

Elementwise InferGelu(const TypedNode& node, Operand x) {
  const bool exact = node.Choice("approximate", {"none", "tanh"}) == 0;
  return Elementwise::Of(exact ? "Gelu" : "GeluTanh", {x});
}

DType FloatThatHolds(DType dtype) {
  return dtype == DType::kFloat32 || SizeOf(dtype) < 4 ? DType::kFloat32 : DType::kFloat64;
}

Elementwise InferCast(const TypedNode& node, Operand x) {
  Formula formula({x.dtype()});
  formula.Cast(0, node.Type("to", x.dtype(), kTensorTypes));
  return Elementwise::Of(std::move(formula), {x});
}

ops::BitCast InferBitCast(const TypedNode& node, Operand x) {
  const DType dtype = node.Type("to", x.dtype(), kAllTypes | kNarrowTypes);
  Require(BitsOf(dtype) == BitsOf(x.dtype()), x.dtype(), " and ", dtype, " differ in size");
  if (dtype == DType::kBool && x.dtype() != dtype) Unsupported("BitCast to bool");
  return {.outputs = {{dtype, x.shape()}}, .source = x};
}

// Before opset 7, the second operand's shape lined up with the first's from `axis`.
Results AlignByAxis(const TypedNode& node, Operand a, Operand b) {
  if (!node.Has("axis") || !node.Flag("broadcast")) return {};
  Shape shape = b.shape();
  shape.resize(std::max(b.rank(), a.rank() - node.Axis(a)), 1);
  return Apply(node.op(), {a, Reshape(b, shape)});
}

Results SimplifyEqual(const TypedNode& node, Operand a, Operand b) {
  return a.dtype() == DType::kString ? EqualStrings(a, b) : AlignByAxis(node, a, b);
}

// Before opset 7, a vector of slopes was one for each channel.
Results AlignSlope(const TypedNode& node, Operand x, Operand slope) {
  if (node.opset() >= 7 || slope.rank() != 1 || x.rank() < 2) return {};
  return Apply("PRelu", {x, AlongAxis(slope, 1, x.rank())});
}

Operand FoldLeft(std::string_view op, const Operands& inputs) {
  Operand result = inputs.front();
  for (const Operand next : std::span(inputs).subspan(1)) result = Apply(op, {result, next});
  return result;
}

Results TakeInPairs(const TypedNode& node, const Operands& inputs) {
  if (inputs.size() == 2) return {};
  // Partial sums might overflow in half precision.
  Operands wide;
  for (const Operand input : inputs) {
    input.RequireTypeOf(inputs[0]);
    wide.push_back(inputs.size() == 1 ? input : Cast(input, Widened(input.dtype())));
  }
  return Cast(FoldLeft(node.op(), wide), inputs[0].dtype());
}

Operand Mean(const TypedNode& /*node*/, const Operands& inputs) {
  const Operand sum = FoldLeft("Add", inputs);
  return sum / Scalar(sum, static_cast<double>(inputs.size()));
}

Results FillInBounds(const TypedNode& node, Operand x, Operand low, Operand high) {
  if (low && high) return {};
  return Apply("Clip", {x, low ? low : Scalar(x, node.GetOr("min", -kInfinity)),
                        high ? high : Scalar(x, node.GetOr("max", kInfinity))});
}

// The exponent may have another type than the base, and is most often a small constant.
Results SimplifyPower(const TypedNode& node, Operand base, Operand exponent) {
  if (Results aligned = AlignByAxis(node, base, exponent); !aligned.values.empty()) return aligned;
  if (exponent.is_constant() && exponent.size() == 1 && exponent.rank() <= base.rank()) {
    const double power = exponent.number();
    if (power == 1) return base;
    if (power == 2) return base * base;
    if (power == 3) return base * base * base;
  }
  if (base.dtype() == exponent.dtype()) return {};
  const bool whole = kIntegers.contains(base.dtype()) && kIntegers.contains(exponent.dtype());
  const DType common = whole ? DType::kInt64 : DType::kFloat64;
  return Cast(Apply("Pow", {Cast(base, common), Cast(exponent, common)}), base.dtype());
}

Results WidenNarrow(const TypedNode& node, Operand x) {
  if (!kNarrowFloats.contains(x.dtype())) return {};
  return Apply(node.op(), {Cast(x, DType::kFloat32)}, node.attributes());
}

Results LookAtOneSign(const TypedNode& node, Operand x) {
  if (Results wide = WidenNarrow(node, x); !wide.values.empty()) return wide;
  const bool positive = node.Flag("detect_positive");
  const bool negative = node.Flag("detect_negative");
  if (positive && negative) return {};
  constexpr float kEqualsNothing = std::numeric_limits<float>::quiet_NaN();
  const float wanted = positive ? kInfinity : negative ? -kInfinity : kEqualsNothing;
  return Apply("Equal", {x, Scalar(x, wanted)});
}

// The form that needs no rewriting.
Operand CastPlainly(Operand x, DType dtype) {
  return Apply("Cast", {x}, {{"to", OnnxCode(dtype)}, {"saturate", 0}, {"round_mode", "down"}});
}

// Saturating is a Clip before the cast. float8e8m0 is rounded up by doubling what falls short.
Results RoundToNarrowFloat(const TypedNode& node, Operand x, DType dtype) {
  enum RoundMode : uint8_t { kUp, kDown, kNearest };
  const bool is_power = dtype == DType::kFloat8E8M0;
  const int mode = is_power ? node.Choice("round_mode", {"up", "down", "nearest"}) : kDown;
  const bool saturates = node.GetOr<int64_t>("saturate", 1) != 0;
  if (!saturates && mode == kDown) return {};

  x = Cast(x, is_power ? DType::kFloat64 : FloatThatHolds(x.dtype()));
  if (saturates) x = ClipToRangeOf(dtype, x);
  if (mode == kDown) return CastPlainly(x, dtype);
  const Operand below = Cast(CastPlainly(x, dtype), x.dtype());
  const Operand rises =
      mode == kUp ? Apply("Greater", {x, below}) : Apply("GreaterOrEqual", {x, below * 1.5});
  return CastPlainly(Where(rises, below * 2, below), dtype);
}

Results SimplifyCast(const TypedNode& node, Operand x) {
  Require(node.Int("to") != 0, "the attribute 'to' is 0, which names no type");
  const DType dtype = node.Type("to", x.dtype(), kTensorTypes);
  if (dtype == x.dtype()) return x;
  if (dtype == DType::kString) return ToStrings(x);
  if (x.dtype() == DType::kString) return Apply("Cast", {ToNumbers(x, dtype)}, node.attributes());
  return kNarrowFloats.contains(dtype) ? RoundToNarrowFloat(node, x, dtype) : Results();
}

Operand CastLike(const TypedNode& node, Operand x, Operand like) {
  if (!kNarrowFloats.contains(like.dtype())) return Cast(x, like.dtype());
  Attributes attributes = node.attributes();
  attributes.emplace_back("to", OnnxCode(like.dtype()));
  return Apply("Cast", {x}, std::move(attributes));
}

void DefineUnary(OpRegistry& ops) {
  using Names = std::initializer_list<std::string_view>;
  const auto define = [&](std::string_view input, std::string_view output, int since, Names all) {
    for (const std::string_view op : all)
      ops.Define(op, since).Input(input, TypesOf(op)).Output(output).Rule(InferNamesake);
  };
  define("X", "Y", 1, {"Abs", "Ceil", "Floor", "Neg", "Reciprocal", "Sqrt"});
  define("X", "Y", 1, {"Relu", "Sigmoid", "Softplus"});
  define("X", "Y", 11, {"Round"});
  define("input", "output", 1, {"Exp", "Log", "Tanh"});
  define("input", "output", 7, {"Acos", "Asin", "Atan", "Cos", "Sin", "Tan"});
  define("input", "output", 9, {"Acosh", "Asinh", "Atanh", "Cosh", "Erf", "Sign", "Sinh"});
  ops.Define("Gelu", 20)
      .Input("X", TypesOf("Gelu"))
      .Output("Y")
      .Attribute("approximate", "none")
      .Rule(InferGelu);
}

OpDefinition& Binary(OpDefinition& op, DTypeSet types, TypeSource result = {}) {
  return op.Input("A", types).Input("B", types | kAllTypes).Output("C", result);
}

OpDefinition& WithOldBroadcasting(OpDefinition& op) {
  return op.Attribute("axis", AttributeKind::kInt, Before(7)).Attribute("broadcast", 0, Before(7));
}

void DefineVariadic(OpDefinition& op, std::string_view function, std::string_view output) {
  op.Input("data_0", kVariadic | kNumbers)
      .Output(output)
      .Rewrite(TakeInPairs)
      .Rule(Applying(function));
}

void DefineArithmetic(OpRegistry& ops) {
  for (const std::string_view op : {"Add", "Sub", "Mul", "Div"}) {
    WithOldBroadcasting(Binary(ops.Define(op), TypesOf(op)))
        .Rewrite(AlignByAxis)
        .Rule(InferNamesake);
  }
  Binary(ops.Define("Mod", 10), TypesOf("Mod")).Attribute("fmod", 0).Rule(InferMod);
  WithOldBroadcasting(ops.Define("Pow"))
      .Input("X", kNumbers)
      .Input("Y", kNumbers)
      .Output("Z")
      .Rewrite(SimplifyPower)
      .Rule(InferNamesake);
  ops.Define("PRelu")
      .Input("X", TypesOf("PRelu"))
      .Input("slope")
      .Output("Y")
      .Rewrite(AlignSlope)
      .Rule(InferNamesake);
  ops.Define("Clip")
      .Input("input", TypesOf("Clip"))
      .Input("min", kOptional | Since(11))
      .Input("max", kOptional | Since(11))
      .Output("output")
      .Attribute("min", std::numeric_limits<float>::lowest(), Before(11))
      .Attribute("max", std::numeric_limits<float>::max(), Before(11))
      .Rewrite(FillInBounds)
      .Rule(InferNamesake);
  DefineVariadic(ops.Define("Min"), "Min", "min");
  DefineVariadic(ops.Define("Max"), "Max", "max");
  DefineVariadic(ops.Define("Sum"), "Add", "sum");
  ops.Define("Mean").Input("data_0", kVariadic | kFloats).Output("mean").Expand(Mean).InFloat32();
}

void DefinePredicates(OpRegistry& ops) {
  constexpr TypeSource kTruth = {.dtype = DType::kBool};
  WithOldBroadcasting(Binary(ops.Define("Equal"), TypesOf("Equal") | kStrings, kTruth))
      .Rewrite(SimplifyEqual)
      .Rule(InferNamesake);
  for (const std::string_view op : {"Greater", "Less"}) {
    WithOldBroadcasting(Binary(ops.Define(op), TypesOf(op), kTruth))
        .Rewrite(AlignByAxis)
        .Rule(InferNamesake);
  }
  for (const std::string_view op : {"GreaterOrEqual", "LessOrEqual"})
    Binary(ops.Define(op, 12), TypesOf(op), kTruth).Rule(InferNamesake);
  ops.Define("IsNaN", 9)
      .Input("X", TypesOf("IsNaN") | kNarrowFloats)
      .Output("Y", kTruth)
      .Rewrite(WidenNarrow)
      .Rule(InferNamesake);
  ops.Define("IsInf", 10)
      .Input("X", TypesOf("IsInf") | kNarrowFloats)
      .Output("Y", kTruth)
      .Attribute("detect_negative", 1)
      .Attribute("detect_positive", 1)
      .Rewrite(LookAtOneSign)
      .Rule(InferNamesake);
}

void DefineLogic(OpRegistry& ops) {
  for (const std::string_view op : {"And", "Or", "Xor"})
    WithOldBroadcasting(Binary(ops.Define(op), kBools)).Rewrite(AlignByAxis).Rule(InferNamesake);
  ops.Define("Not").Input("X", kBools).Output("Y").Rule(InferNamesake);
  ops.Define("Where", 9)
      .Input("condition")
      .Input("X", kTensorTypes)
      .Input("Y", kTensorTypes)
      .Output("output")
      .Rule(InferNamesake);
  Binary(ops.Define("BitwiseAnd", 18), kIntegers).Rule(Applying("And"));
  Binary(ops.Define("BitwiseOr", 18), kIntegers).Rule(Applying("Or"));
  Binary(ops.Define("BitwiseXor", 18), kIntegers).Rule(Applying("Xor"));
  ops.Define("BitwiseNot", 18).Input("X", kIntegers).Output("Y").Rule(Applying("Not"));
  ops.Define("BitShift", 11)
      .Input("X", kIntegers)
      .Input("Y")
      .Output("Z")
      .Attribute("direction", AttributeKind::kString, kRequired)
      .Rule(InferBitShift);
}

// These concern only floats of 8 bits or fewer.
OpDefinition& WithNarrowRounding(OpDefinition& op) {
  return op.Attribute("saturate", 1, Since(19)).Attribute("round_mode", "up", Since(24));
}

void DefineCasts(OpRegistry& ops) {
  WithNarrowRounding(ops.Define("Cast"))
      .Input("input", kTensorTypes)
      .Output("output", TypeSource{.attribute = "to"})
      .Attribute("to", AttributeKind::kInt, kRequired)
      .Rewrite(SimplifyCast)
      .Rule(InferCast);
  WithNarrowRounding(ops.Define("CastLike", 15))
      .Input("input", kTensorTypes)
      .Input("target_type", kTensorTypes | kTypeOnly)
      .Output("output", TypeSource{.input = "target_type"})
      .Expand(CastLike);
  ops.Define("BitCast", 26)
      .Input("input", kAllTypes | kNarrowTypes)
      .Output("output", TypeSource{.attribute = "to"})
      .Attribute("to", AttributeKind::kInt, kRequired)
      .Rule(InferBitCast);
}

}  // namespace

Operand ClipToRangeOf(DType narrow, Operand x) {
  const FiniteRange range = RangeOfNarrow(narrow);
  return Apply("Clip", {x, Scalar(x, range.least), Scalar(x, range.most)});
}

void DefineElementwise(OpRegistry& ops) {
  DefineUnary(ops);
  DefineArithmetic(ops);
  DefinePredicates(ops);
  DefineLogic(ops);
  DefineCasts(ops);
}

}  // namespace sluice
