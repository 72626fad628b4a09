#include "core/tensor/tensor_spec.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sluice {
namespace {

std::string DescribeRequired(const TensorSpec& spec) {
  const std::vector<TensorSpec>& inside = spec.contents;
  if (inside.size() == 1) return absl::StrCat("sequence of ", DescribeType(inside[0]));
  if (inside.size() == 2)
    return absl::StrCat("map from ", inside[0].dtype, " to ", inside[1].dtype);
  if (!spec.shape) return absl::StrCat(spec.dtype, " of any shape");
  const auto describe = [](std::string* text, const Dimension& dimension) {
    if (dimension.size) return absl::StrAppend(text, *dimension.size);
    absl::StrAppend(text, dimension.name.empty() ? "?" : dimension.name);
  };
  return absl::StrCat(spec.dtype, "[", absl::StrJoin(*spec.shape, ", ", describe), "]");
}

}  // namespace

std::string DescribeType(const TensorSpec& spec) {
  return absl::StrCat(spec.optional ? "optional " : "", DescribeRequired(spec));
}

}  // namespace sluice
