// Makes a Graph from named values, given in any order. Throws Error for one that is malformed.
//
//   GraphBuilder builder;
//   builder.AddInput({.name = "x"});
//   builder.AddNode({.op = "Relu"}, {"x"}, {"y"});
//   builder.AddOutput({.name = "y"});
//   Graph graph = std::move(builder).Build();

#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "absl/strings/strip.h"
#include "core/error/error.h"
#include "core/graph/graph.h"

namespace sluice {

class GraphBuilder {
 public:
  void AddInput(TensorSpec spec);
  void AddOutput(TensorSpec spec);
  void AddConstant(const std::string& name, Tensor tensor);

  // Fills in the node's inputs and outputs; an empty name is one left out. A node with no name
  // takes that of its first output.
  void AddNode(Node node, const std::vector<std::string>& inputs,
               const std::vector<std::string>& outputs);

  // Notes what the graph cannot hold and carries on, so that one error can list it all.
  void NoteUnsupported(std::string what) { graph_.unsupported.push_back(std::move(what)); }

  template <class Body>
  std::optional<std::invoke_result_t<Body>> NotingUnsupported(const Body& body) {
    try {
      return body();
    } catch (const Error& error) {
      if (error.code() != absl::StatusCode::kUnimplemented) throw;
      NoteUnsupported(std::string(absl::StripPrefix(error.what(), kUnsupportedPrefix)));
      return std::nullopt;
    }
  }

  Graph Build() &&;

  // For the body of an If, Loop or Scan, in which an undefined name belongs to an enclosing graph.
  Graph BuildSubgraph() &&;

 private:
  static constexpr int kUndefined = -1;
  static constexpr int kGiven = -2;  // An input or a constant.

  ValueId Find(const std::string& name);
  void SortNodes();

  Graph graph_;
  std::unordered_map<std::string, ValueId> ids_;
  std::vector<int> producers_;  // For each value, a node's index or one of the two above.
};

}  // namespace sluice
