// What an op means, apart from any kernel: its operands and attributes in each opset, and how a
// node of it becomes typed parameters or other ops.
//
//   Gather InferGather(const TypedNode& node, Operand data, Operand indices) { ... }
//
//   ops.Define("Gather")
//       .Input("data", kAllTypes)
//       .Input("indices", DTypeSet{DType::kInt32, DType::kInt64})
//       .Output("output")
//       .Attribute("axis", 0)
//       .Rule(InferGather);
//
// Each function of a definition takes the node, and then its operands in the order declared here,
// with `const Operands&` for a variadic one. It throws Error if the node is wrong.

#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeindex>
#include <vector>

#include "core/ops/parameters.h"
#include "core/ops/typed_node.h"

namespace sluice {

// What sets an input, output or attribute apart. They combine: kOptional | Since(11) | kFloats.
struct Traits {
  constexpr Traits() = default;
  constexpr explicit Traits(unsigned flags) : flags(flags) {}
  constexpr Traits(DTypeSet types) : types(types) {}

  constexpr bool is(const Traits& other) const { return (flags & other.flags) != 0; }

  unsigned flags = 0;
  int since = 0;
  int before = std::numeric_limits<int>::max();
  std::optional<DTypeSet> types;
};

inline constexpr Traits kOptional(1U << 0);     // Of an input or output.
inline constexpr Traits kRequired(1U << 1);     // Of an attribute.
inline constexpr Traits kVariadic(1U << 2);     // One or more; with kOptional, any number.
inline constexpr Traits kReadsValues(1U << 3);  // Shapes depend on its elements.
inline constexpr Traits kTypeOnly(1U << 4);     // Its elements never matter.

// Of an input that grows from run to run while the rest of the model keeps its shapes. Its node is
// planned apart from the rest.
inline constexpr Traits kCache(1U << 5);

constexpr Traits operator|(Traits a, const Traits& b) {
  a.flags |= b.flags;
  a.since = std::max(a.since, b.since);
  a.before = std::min(a.before, b.before);
  if (b.types) a.types = b.types;
  return a;
}

// The opsets that have it.
constexpr Traits Since(int opset) {
  Traits traits;
  traits.since = opset;
  return traits;
}

constexpr Traits Before(int opset) {
  Traits traits;
  traits.before = opset;
  return traits;
}

// In the order of Attribute's alternatives.
enum class AttributeKind : uint8_t {
  kInt,
  kFloat,
  kString,
  kInts,
  kFloats,
  kStrings,
  kTensor,
  kGraph
};

// Where an output's element type comes from: the first of these that the node has. With none of
// them, it is that of the main input.
struct TypeSource {
  std::string_view attribute;  // One of ONNX's numbers for element types, or a tensor.
  std::string_view input;
  std::optional<DType> dtype;
  bool unknown = false;  // Only the op's rule can tell.

  // In place of all those, where it takes more than one attribute to tell.
  DType (*of_attributes)(const TypedNode&) = nullptr;
};

// What an expansion returns: a value for each output. None at all means that it does not apply.
struct Results {
  Results() = default;
  Results(Operand only) : values({only}) {}
  Results(std::initializer_list<Operand> all) : values(all) {}
  Results(Operands all) : values(std::move(all)) {}

  Operands values;
};

class OpDefinition {
 public:
  struct InputSpec {
    std::string_view name;
    Traits traits;
  };
  struct OutputSpec {
    std::string_view name;
    TypeSource type;
    Traits traits;
    std::string_view extends;
  };
  struct AttributeSpec {
    std::string_view name;
    AttributeKind kind;
    std::optional<sluice::Attribute> fallback;
    Traits traits;
  };

  // How a node of it is computed. The functions are tried in this order.
  struct Behaviour {
    std::function<std::shared_ptr<const void>(const TypedNode&)> prepare;
    std::function<Results(const TypedNode&)> rewrite;
    std::function<Parameters(const TypedNode&)> rule;
    std::function<Results(const TypedNode&)> expand;
    std::type_index kind = typeid(void);  // Of what `rule` gives.
    std::string_view computed_by;
    bool expands_in_float32 = false;
    bool sized_by_data = false;
    bool random = false;
    bool any_attributes = false;
  };

  // `name` has its domain in front, unless that is the default. A node of an opset before
  // `first_opset` is read as one of that opset, since converters do write such nodes.
  OpDefinition(std::string name, int first_opset);

  // The first input that names its types is the main one; failing that, the first of all. One that
  // names none takes kAllTypes.
  OpDefinition& Input(std::string_view name, Traits traits = {});

  OpDefinition& Output(std::string_view name, Traits traits = {});
  OpDefinition& Output(std::string_view name, DType dtype, Traits traits = {});
  OpDefinition& Output(std::string_view name, TypeSource type, Traits traits = {});

  // With a default, or with a kind alone. One whose default changes is declared for each range.
  OpDefinition& Attribute(std::string_view name, sluice::Attribute fallback, Traits traits = {});
  OpDefinition& Attribute(std::string_view name, AttributeKind kind, Traits traits = {});

  // Turns large attributes into a table, once, as the model loads. It sees no operands. The other
  // functions get its result from TypedNode::Prepared().
  template <class F>
  OpDefinition& Prepare(F prepare) {
    behaviour_.prepare = [prepare = std::move(prepare)](const TypedNode& node) {
      return std::make_shared<const decltype(prepare(node))>(prepare(node));
    };
    return *this;
  }

  // Gives the op's parameters, for back ends to offer kernels for.
  template <class F>
  OpDefinition& Rule(F rule) {
    behaviour_.kind = typeid(decltype(CallWithOperands(rule, std::declval<const TypedNode&>())));
    behaviour_.rule = [rule = std::move(rule)](const TypedNode& node) {
      return Parameters::Of(CallWithOperands(rule, node));
    };
    return *this;
  }

  // Writes the op in terms of others; see compose.h. Beside a Rule, it serves the nodes for which
  // no back end has a kernel.
  template <class F>
  OpDefinition& Expand(F expand) {
    behaviour_.expand = WithOperands(std::move(expand));
    return *this;
  }

  // Comes before both, to bring an old or trivial form to the usual one. For any other it
  // returns {}.
  template <class F>
  OpDefinition& Rewrite(F rewrite) {
    behaviour_.rewrite = WithOperands(std::move(rewrite));
    return *this;
  }

  // The expansion sees half precision as float32, and its results are rounded once.
  OpDefinition& InFloat32();

  // Only computing it gives the shapes of its outputs, so its rule runs with every node, and sees
  // each operand as a constant.
  OpDefinition& SizedByData();

  // That output starts with that input, so a caller may have both in one buffer.
  OpDefinition& Extends(std::string_view input, std::string_view output);

  OpDefinition& Random();                         // Never folded.
  OpDefinition& ComputedBy(std::string_view op);  // Does an expansion's heavy work.
  OpDefinition& AnyAttributes();

  const std::string& name() const { return name_; }
  int first_opset() const { return first_opset_; }
  const std::vector<InputSpec>& inputs() const { return inputs_; }
  const std::vector<OutputSpec>& outputs() const { return outputs_; }
  const std::vector<AttributeSpec>& attributes() const { return attributes_; }
  const Behaviour& behaviour() const { return behaviour_; }

  // Its index among inputs().
  size_t main_input() const;

  bool Covers(const Traits& traits, int opset) const;

  // These give null if that opset has none. `index` counts as a node lists its inputs.
  const InputSpec* InputAt(size_t index, int opset) const;
  const sluice::Attribute* DefaultOf(std::string_view attribute, int opset) const;

  // The input that an output of the node extends, or kAbsent.
  ValueId ExtendedBy(const Node& node, size_t output) const;

  // From the types of a node's inputs alone, as it lists them; unset where that is not enough.
  std::optional<DType> TypeOfOutput(const Node& node, size_t index,
                                    std::span<const std::optional<DType>> inputs) const;

  // Refuses a node whose inputs, outputs or attributes are not those of its opset, and prepares it.
  void Check(const Node& node) const;

 private:
  template <class F, class... Bound>
  static auto CallWithOperands(const F& function, const TypedNode& node, Bound... bound) {
    const Operands& all = node.operands();
    constexpr size_t kNext = sizeof...(Bound);
    if constexpr (std::is_invocable_v<F, const TypedNode&, Bound...>) {
      return function(node, bound...);
    } else if constexpr (std::is_invocable_v<F, const TypedNode&, Bound..., Operands>) {
      return function(node, bound..., Operands(all.begin() + kNext, all.end()));
    } else {
      static_assert(kNext < 16, "expected a function of a TypedNode and Operands");
      return CallWithOperands(function, node, bound..., all.at(kNext));
    }
  }

  template <class F>
  static auto WithOperands(F function) {
    return [function = std::move(function)](const TypedNode& node) {
      return Results(CallWithOperands(function, node));
    };
  }

  // Where the node lists it, or past the end.
  size_t PlaceOfInput(const Node& node, std::string_view name) const;
  const AttributeSpec* FindAttribute(std::string_view name, int opset) const;
  void CheckOperands(const Node& node) const;
  void CheckAttributes(const Node& node) const;

  std::string name_;
  int first_opset_;
  std::vector<InputSpec> inputs_;
  std::vector<OutputSpec> outputs_;
  std::vector<AttributeSpec> attributes_;
  Behaviour behaviour_;
};

}  // namespace sluice
