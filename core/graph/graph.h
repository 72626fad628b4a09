// A model as it was loaded: ONNX's nodes and values, with shapes still unknown.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/graph/metadata.h"
#include "core/tensor/tensor.h"
#include "core/tensor/tensor_spec.h"

namespace sluice {

inline constexpr int kOldestOpset = 1;
inline constexpr int kNewestOpset = 29;

using ValueId = int;
inline constexpr ValueId kAbsent = -1;  // An optional input or output that is left out.

struct Graph;

using Attribute =
    std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>,
                 std::vector<std::string>, Tensor, std::shared_ptr<const Graph>>;
using Attributes = std::vector<std::pair<std::string, Attribute>>;

struct Node {
  std::string name;
  std::string op;  // With its domain in front, unless that is the default.
  int opset = kNewestOpset;
  Attributes attributes;
  std::vector<ValueId> inputs;  // Its own, then those that each of its subgraphs captures.
  std::vector<ValueId> outputs;
  int captures = 0;

  // The private op that defines it, once a pass has given it other inputs. Reports still show `op`.
  std::string recast_as;

  // What its definition made of its attributes, as it checked them.
  mutable std::shared_ptr<const void> prepared;
};

struct Value {
  std::string name;
  std::optional<Tensor> constant;
};

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;      // Each comes after those whose outputs it reads.
  std::vector<ValueId> inputs;  // Its own, then the values it captures from enclosing graphs.
  std::vector<ValueId> outputs;
  int captures = 0;

  std::vector<TensorSpec> input_specs;  // An input that is also a constant has that as its default.
  std::vector<TensorSpec> output_specs;

  // What the file uses and this type cannot hold, such as complex numbers.
  std::vector<std::string> unsupported;

  ModelMetadata metadata;  // Of the outermost graph.
};

// "node 'conv1' (Conv)"
std::string Describe(const Node& node);

// Removes the nodes that no output depends on, and frees the constants that nothing reads.
void RemoveUnused(Graph& graph);

}  // namespace sluice
