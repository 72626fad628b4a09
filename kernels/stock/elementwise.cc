// Ops that are a Formula. Chains of them are fused, so the composites here cost no extra pass.

#include <limits>

#include "core/elementwise/formula_loop.h"
#include "kernels/stock/compose.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

std::vector<DType> InputTypes(const Op& op) {
  std::vector<DType> dtypes(op.inputs());
  for (int i = 0; i < op.inputs(); ++i) dtypes[i] = op.dtype(i);
  return dtypes;
}

Analysis Analyze(const Op& op, Formula formula) {
  Shape shape = op.shape(0);
  for (int i = 1; i < op.inputs(); ++i) shape = BroadcastShapes(shape, op.shape(i));
  CheckShape(shape);
  const auto count = static_cast<double>(Product(shape));
  Cost cost = {formula.cycles() * count,
               static_cast<double>(SizeOf(formula.result_type())) * count};
  for (int i = 0; i < op.inputs(); ++i)
    cost.bytes += static_cast<double>(op.size(i) * SizeOf(op.dtype(i)));
  return {.outputs = {{formula.result_type(), std::move(shape)}},
          .cost = cost,
          .parameters = std::move(formula)};
}

Kernel MakeMap(KernelBuilder& builder) {
  const auto& formula = builder.parameters<Formula>();
  std::vector<Layout> layouts(1);
  for (int i = 0; i < builder.inputs(); ++i)
    layouts.push_back(Broadcast(builder.input(i), builder.result().shape));
  layouts[0] = LayoutLike(formula.result_type(), std::span(layouts).subspan(1));
  builder.Produce(layouts[0]);
  for (int i = 0; i < builder.inputs() && !builder.Overwrite(i); ++i) {
  }
  builder.Describe("elementwise");
  return [map = FormulaLoop(formula, layouts)](const Call& call) {
    map.Run(call.inputs, call.outputs[0], call.team);
  };
}

// A row for an op that is one function of the table.
OpRow Direct(std::string_view op, std::string_view function, std::optional<DTypeSet> types = {}) {
  const Function& row = FindFunction(function);
  return {
      .name = op,
      .inputs = {row.arity},
      .types = types.value_or(row.types()),
      .rule = [function](
                  const Op& node) { return Analyze(node, FormulaOf(function, InputTypes(node))); },
      .stock = MakeMap,
      .typed_input = row.arity - 1};
}

// Before opset 7, the second operand's shape lined up with the first's from `axis`.
bool AlignsByAxis(Expander& op) {
  if (op.opset() >= 7 || !op.Has("axis") || !op.Flag("broadcast")) return false;
  Shape shape = op.shape(1);
  shape.resize(std::max(op.rank(1), op.rank(0) - op.Axis(0)), 1);
  op.Return(Apply(op.name(), {op[0], Reshape(op[1], shape)}));
  return true;
}

OpRow Arithmetic(std::string_view op, std::optional<DTypeSet> types = {}) {
  OpRow row = Direct(op, op, types);
  row.rewrite = AlignsByAxis;
  return row;
}

// Min, Max and Sum take any number of operands.
OpRow Variadic(std::string_view op, std::string_view function) {
  OpRow row = Direct(op, function, kNumbers);
  row.inputs = {1, kVariadic};
  row.typed_input = 0;
  row.rewrite = [op](Expander& node) {
    if (node.inputs() == 2) return false;
    Ref result = node[0];
    for (int i = 1; i < node.inputs(); ++i) result = Apply(op, {result, node[i]});
    node.Return(result);
    return true;
  };
  return row;
}

void Mean(Expander& op) {
  Ref sum = op[0];
  for (int i = 1; i < op.inputs(); ++i) sum = sum + op[i];
  op.Return(sum / Scalar(sum, op.inputs()));
}

bool FillsInBounds(Expander& op) {
  if (op.has(1) && op.has(2)) return false;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Ref x = op[0];
  op.Return(Apply("Clip", {x, op.has(1) ? op[1] : Scalar(x, op.Float("min", -kInfinity)),
                           op.has(2) ? op[2] : Scalar(x, op.Float("max", kInfinity))}));
  return true;
}

// The exponent may have another type than the base, and is most often a small constant.
bool SimplifiesPower(Expander& op) {
  if (AlignsByAxis(op)) return true;
  const Ref base = op[0];
  if (op.operand(1).constant && op.size(1) == 1 && op.rank(1) <= op.rank(0)) {
    const double exponent = op.NumberOf(1);
    if (exponent == 1 || exponent == 2 || exponent == 3) {
      op.Return(exponent == 1 ? base : exponent == 2 ? base * base : base * base * base);
      return true;
    }
  }
  if (op.dtype(0) == op.dtype(1)) return false;
  const bool whole = kIntegers.contains(op.dtype(0)) && kIntegers.contains(op.dtype(1));
  const DType common = whole ? DType::kInt64 : DType::kFloat64;
  op.Return(Cast(Apply("Pow", {Cast(base, common), Cast(op[1], common)}), base.dtype()));
  return true;
}

bool AlignsSlope(Expander& op) {
  if (op.opset() >= 7 || op.rank(1) != 1 || op.rank(0) < 2) return false;
  op.Return(Apply("PRelu", {op[0], AlongAxis(op[1], 1, op.rank(0))}));
  return true;
}

bool SkipsCast(Expander& op) {
  op.Get<int64_t>("to");
  if (op.Type("to", op.dtype(0)) != op.dtype(0)) return false;
  op.Return(op[0]);
  return true;
}

Analysis CastRule(const Op& op) {
  Formula formula({op.dtype(0)});
  formula.Cast(0, op.Type("to", op.dtype(0)));
  return Analyze(op, std::move(formula));
}

Analysis BitCastRule(const Op& op) {
  const DType dtype = op.Type("to", op.dtype(0));
  Require(SizeOf(dtype) == SizeOf(op.dtype(0)), op.dtype(0), " and ", dtype, " differ in size");
  if (dtype == DType::kBool && op.dtype(0) != dtype) Unsupported("BitCast to bool");
  const int64_t bytes = op.size(0) * SizeOf(dtype);
  return {.outputs = {{dtype, op.shape(0)}}, .kernel = [bytes](const Call& call) {
            std::copy_n(call.input(0), bytes, call.output());
          }};
}

bool LooksAtOneSign(Expander& op) {
  const bool positive = op.Flag("detect_positive", true);
  const bool negative = op.Flag("detect_negative", true);
  if (positive && negative) return false;
  const double wanted = positive   ? HUGE_VAL
                        : negative ? -HUGE_VAL
                                   : std::numeric_limits<double>::quiet_NaN();
  op.Return(Apply("Equal", {op[0], Scalar(op[0], wanted)}));
  return true;
}

OpRow Rewriting(OpRow row, Rewrite rewrite) {
  row.rewrite = std::move(rewrite);
  return row;
}

// A row whose function an attribute picks.
OpRow Choosing(std::string_view op, std::string_view typical,
               std::string_view (*choose)(const Op&)) {
  OpRow row = Direct(op, typical);
  row.rule = [choose](const Op& node) {
    return Analyze(node, FormulaOf(choose(node), InputTypes(node)));
  };
  return row;
}

}  // namespace

void AddElementwise(Registry& registry) {
  for (const std::string_view op :
       {"Abs",  "Acos",     "Acosh",      "Asin", "Asinh", "Atan",           "Atanh", "Ceil",
        "Cos",  "Cosh",     "Erf",        "Exp",  "Floor", "GreaterOrEqual", "IsNaN", "LessOrEqual",
        "Log",  "Neg",      "Reciprocal", "Relu", "Round", "Sigmoid",        "Sign",  "Sin",
        "Sinh", "Softplus", "Sqrt",       "Tan",  "Tanh",  "Where"}) {
    registry.Add(Direct(op, op));
  }
  for (const std::string_view op : {"Add", "Sub", "Mul", "Div", "Equal", "Greater", "Less"}) {
    registry.Add(Arithmetic(op));
  }
  for (const std::string_view op : {"And", "Or", "Xor"}) registry.Add(Arithmetic(op, kBools));
  registry.Add(Direct("Not", "Not", kBools));
  registry.Add(Direct("BitwiseAnd", "And", kIntegers));
  registry.Add(Direct("BitwiseOr", "Or", kIntegers));
  registry.Add(Direct("BitwiseXor", "Xor", kIntegers));
  registry.Add(Direct("BitwiseNot", "Not", kIntegers));
  registry.Add(Variadic("Min", "Min"));
  registry.Add(Variadic("Max", "Max"));
  registry.Add(Variadic("Sum", "Add"));
  registry.Add({.name = "Mean",
                .inputs = {1, kVariadic},
                .types = kFloats,
                .composite = Mean,
                .widens = true});
  registry.Add(Rewriting(Direct("Pow", "Pow"), SimplifiesPower));
  registry.Add(Rewriting(Direct("PRelu", "PRelu"), AlignsSlope));
  registry.Add(Rewriting(Direct("IsInf", "IsInf"), LooksAtOneSign));

  OpRow clip = Rewriting(Direct("Clip", "Clip"), FillsInBounds);
  clip.inputs = {1, 3};
  clip.typed_input = 0;
  registry.Add(std::move(clip));

  registry.Add(Choosing("Mod", "Mod", [](const Op& op) -> std::string_view {
    return op.Flag("fmod") ? "Fmod" : "Mod";
  }));
  registry.Add(Choosing("BitShift", "ShiftLeft", [](const Op& op) -> std::string_view {
    return op.Choice("direction", {"LEFT", "RIGHT"}) == 0 ? "ShiftLeft" : "ShiftRight";
  }));
  registry.Add(Choosing("Gelu", "Gelu", [](const Op& op) -> std::string_view {
    return op.Choice("approximate", {"none", "tanh"}) == 0 ? "Gelu" : "GeluTanh";
  }));

  registry.Add({.name = "Cast", .rewrite = SkipsCast, .rule = CastRule, .stock = MakeMap});
  registry.Add({.name = "CastLike",
                .inputs = {2},
                .composite = [](Expander& op) { op.Return(Cast(op[0], op.dtype(1))); },
                .type_only_inputs = {1}});
  registry.Add({.name = "BitCast", .rule = BitCastRule});
}

}  // namespace sluice
