#include "core/registry/registry.h"

namespace sluice {

void Registry::Add(OpRow row) {
  const std::string_view name = row.name;
  Require(rows_.emplace(name, std::move(row)).second, "the op ", name, " is registered twice");
}

void Registry::AddOneDnn(std::string_view op, AcceleratedKernel kernel) {
  rows_.at(op).onednn = std::move(kernel);
}

void Registry::AddFused(std::string_view name, KernelMaker stock) {
  fused_[name] = {.name = name, .stock = std::move(stock)};
}

const OpRow* Registry::Find(std::string_view op) const {
  const auto row = rows_.find(op);
  return row == rows_.end() ? nullptr : &row->second;
}

void CheckAgainstRow(const Op& op, const OpRow& row) {
  Require(op.inputs() <= row.inputs.most, "it has ", op.inputs(), " inputs: expected at most ",
          row.inputs.most);
  for (int input = 0; input < row.inputs.least; ++input) op.operand(input);
  if (op.has(row.typed_input) && !row.types.contains(op.dtype(row.typed_input))) {
    Unsupported(row.name, " of ", op.dtype(row.typed_input), "; it takes ", row.types);
  }
}

}  // namespace sluice
