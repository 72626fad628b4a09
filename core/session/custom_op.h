// An op of your own, for models that name it. See examples/custom_op.
//
//   const CustomOp op = {.domain = "com.example", .name = "Scale", .infer = SameType, .stock =
//   MakeScale}; Session::Load(path, {.custom_ops = {op}});

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor/tensor.h"
#include "core/threading/team.h"

namespace sluice {

// A node, once the types and shapes of its inputs are known. It may leave none out.
struct CustomNode {
  struct Type {
    DType dtype = DType::kFloat32;
    Shape shape;
  };
  using Attribute = std::variant<int64_t, float, std::string, std::vector<int64_t>,
                                 std::vector<float>, std::vector<std::string>, Tensor>;

  std::vector<Type> inputs;
  std::map<std::string, Attribute, std::less<>> attributes;
};

// Every operand is contiguous.
struct CustomCall {
  std::span<const void* const> inputs;
  std::span<void* const> outputs;
  Team& team;
};

// Fills the outputs. Any number of threads may call it at once.
using CustomKernel = std::function<absl::Status(const CustomCall&)>;

// Called once for each set of shapes and width of team. `team` is valid during the call only.
using CustomKernelMaker =
    std::function<absl::StatusOr<CustomKernel>(const CustomNode&, Team& team)>;

// Its outputs follow from its inputs alone, so a node whose inputs are constant runs once.
struct CustomOp {
  std::string domain;
  std::string name;

  // Checks the node, and returns the type of each output.
  std::function<absl::StatusOr<std::vector<CustomNode::Type>>(const CustomNode&)> infer;

  CustomKernelMaker stock;

  // Optional. It is preferred whenever the switch is on, and declines a node by returning
  // absl::UnimplementedError, whose message `explain` shows.
  CustomKernelMaker onednn;
};

}  // namespace sluice
