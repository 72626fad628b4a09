#include "core/formats/npy.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/elementwise/copy.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr int64_t kLongestHeader = 1 << 20;

// "f4" for float32.
std::string TypeCode(DType dtype) {
  const char* kind = kFloats.contains(dtype)     ? "f"
                     : kSigned.contains(dtype)   ? "i"
                     : kUnsigned.contains(dtype) ? "u"
                                                 : "b";
  return absl::StrCat(kind, SizeOf(dtype));
}

// The text from the start of a key's value to the end of the header, a Python dict.
std::string_view ValueOf(std::string_view header, std::string_view key) {
  for (const char* quote : {"'", "\""}) {
    const size_t at = header.find(absl::StrCat(quote, key, quote));
    if (at == std::string_view::npos) continue;
    std::string_view rest = absl::StripLeadingAsciiWhitespace(header.substr(at + key.size() + 2));
    if (absl::ConsumePrefix(&rest, ":")) return absl::StripLeadingAsciiWhitespace(rest);
  }
  Invalid("its header has no '", key, "'");
}

std::pair<DType, bool> ParseTypeAndSwap(std::string_view value) {
  if (value.starts_with("[")) Unsupported("a structured array");
  Require(value.size() > 2, "its header has no element type");
  const std::string_view descr = value.substr(1, value.find(value[0], 1) - 1);
  const std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>=|"), descr.size()));
  for (const DType dtype : kAllTypes.members()) {
    if (dtype != DType::kBFloat16 && TypeCode(dtype) == code) return {dtype, descr[0] == '>'};
  }
  Unsupported("the element type '", descr.substr(0, 16), "'; expected floats, integers or bools");
}

Shape ParseShape(std::string_view value) {
  const size_t end = value.find(')');
  Require(value.starts_with("(") && end != std::string_view::npos,
          "its header has a malformed shape");
  Shape shape;
  for (const std::string_view size :
       absl::StrSplit(value.substr(1, end - 1), ',', absl::SkipWhitespace())) {
    // Python 2 wrote 3L.
    Require(absl::SimpleAtoi(absl::StripSuffix(size, "L"), &shape.emplace_back()),
            "its header has a malformed shape");
  }
  CheckShape(shape);
  return shape;
}

}  // namespace

Tensor ReadNpy(int64_t size, absl::FunctionRef<void(void*, int64_t)> read) {
  const auto take = [&](int64_t bytes) {
    Require(bytes <= size, "it is cut off within its header");
    std::string text(bytes, '\0');
    read(text.data(), bytes);
    size -= bytes;
    return text;
  };
  Require(size >= std::ssize(kMagic) && take(kMagic.size()) == kMagic, "it is not a .npy file");
  const int version = static_cast<uint8_t>(take(2)[0]);
  if (version < 1 || version > 3) Unsupported("version ", version, " of the .npy format");
  int64_t length = 0;
  const std::string digits = take(version == 1 ? 2 : 4);
  for (size_t i = digits.size(); i-- > 0;) length = length << 8 | static_cast<uint8_t>(digits[i]);
  Require(length <= kLongestHeader, "its header claims to be ", length, " bytes long");
  const std::string header = take(length);

  const auto [dtype, swapped] = ParseTypeAndSwap(ValueOf(header, "descr"));
  Shape shape = ParseShape(ValueOf(header, "shape"));
  const int64_t bytes = BytesOf(dtype, shape);
  Require(bytes <= size, "it is cut off: ", dtype, Dims{shape}, " takes ", bytes, " bytes, and ",
          size, " are left");
  std::vector<int64_t> order = Iota(std::ssize(shape));
  if (ValueOf(header, "fortran_order").starts_with("True")) std::ranges::reverse(order);

  Tensor tensor = NewTensor(Ordered(dtype, std::move(shape), order));
  auto* data = tensor.data<uint8_t>();
  read(data, bytes);
  for (int64_t at = 0; swapped && at < bytes; at += SizeOf(dtype)) {
    std::reverse(data + at, data + at + SizeOf(dtype));
  }
  NormalizeBools(tensor);
  return tensor;
}

std::string WriteNpy(const Tensor& tensor) {
  const Tensor dense =
      AsContiguous(tensor, tensor.dtype() == DType::kBFloat16 ? DType::kFloat32 : tensor.dtype());
  std::string header =
      absl::StrCat("{'descr': '", SizeOf(dense.dtype()) == 1 ? "|" : "<", TypeCode(dense.dtype()),
                   "', 'fortran_order': False, 'shape': (", absl::StrJoin(dense.shape(), ", "),
                   dense.rank() == 1 ? "," : "", "), }");
  constexpr int64_t kPreamble = 10;
  header.resize(RoundUp(kPreamble + std::ssize(header) + 1, 64) - kPreamble - 1, ' ');
  header += '\n';

  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  file += header;
  file.append(dense.data<char>(), BytesOf(dense.layout()));
  return file;
}

}  // namespace sluice
