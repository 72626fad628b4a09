#include "core/op_sets/op_sets.h"

#include <algorithm>
#include <array>

#include "core/op_sets/op_set.h"

namespace sluice {
namespace {

constexpr auto kTextOps =
    std::to_array<std::string_view>({"RegexFullMatch", "StringConcat", "StringNormalizer",
                                     "StringSplit", "TfIdfVectorizer", "com.microsoft.Tokenizer"});

}  // namespace

void DefineOpSets(OpRegistry& ops) {
  for (const OpSet& set : {VendorOps(), ClassicalOps()}) {
    if (set.define != nullptr) set.define(ops);
  }
}

void OfferOpSets(Backend& stock) {
  for (const OpSet& set : {VendorOps(), ClassicalOps()}) {
    if (set.offer != nullptr) set.offer(stock);
  }
}

std::optional<OpSetOption> OpSetOf(std::string_view op) {
  if (op.starts_with("ai.onnx.ml.") || std::ranges::count(kTextOps, op) > 0)
    return {{"--//core/op_sets:classical_ops=classical", ClassicalOps().define != nullptr}};
  // ONNX Runtime has one of its own in the default domain.
  if (op.starts_with("com.microsoft.") || op == "SimplifiedLayerNormalization")
    return {{"--//core/op_sets:vendor_ops=vendor", VendorOps().define != nullptr}};
  return std::nullopt;
}

}  // namespace sluice
