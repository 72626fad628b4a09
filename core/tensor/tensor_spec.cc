#include "core/tensor/tensor_spec.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sluice {

std::string DescribeType(const TensorSpec& spec) {
  if (!spec.shape) return absl::StrCat(spec.dtype, " of any shape");
  const auto describe = [](std::string* text, const Dimension& dimension) {
    if (dimension.size) return absl::StrAppend(text, *dimension.size);
    absl::StrAppend(text, dimension.name.empty() ? "?" : dimension.name);
  };
  return absl::StrCat(spec.dtype, "[", absl::StrJoin(*spec.shape, ", ", describe), "]");
}

}  // namespace sluice
