#include "core/formats/npy.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/elementwise/copy.h"
#include "core/tensor/boxed.h"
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

struct Element {
  DType dtype;  // Of a character, for strings.
  bool swapped = false;
  std::optional<int32_t> characters;  // Of a string, with the NULs that pad it.
};

Element ParseElement(std::string_view value) {
  if (value.starts_with("[")) Unsupported("a structured array");
  Require(value.size() > 2, "its header has no element type");
  const std::string_view descr = value.substr(1, value.find(value[0], 1) - 1);
  std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>=|"), descr.size()));
  const bool swapped = descr.starts_with(">");
  for (const DType dtype : kAllTypes.members()) {
    if (dtype != DType::kBFloat16 && TypeCode(dtype) == code) return {dtype, swapped};
  }
  if (code == "O") Unsupported("pickled objects; save strings with astype(str)");
  if (int32_t length = 0; absl::ConsumePrefix(&code, "U") && absl::SimpleAtoi(code, &length))
    return {DType::kUint32, swapped, length};
  Unsupported("the element type '", descr.substr(0, 16),
              "'; expected floats, integers, bools or str");
}

// Converts between UTF-8 and UTF-32, which in the standard library only a path does in one call.
template <class To, class From>
std::basic_string<To> Recoded(std::basic_string_view<From> text) {
  try {
    return std::filesystem::path(text).string<To>();
  } catch (const std::filesystem::filesystem_error&) {
    Invalid("one of its strings is not Unicode");
  }
}

// The characters of each string lie along the last axis.
Tensor JoinCharacters(const Tensor& characters) {
  const Tensor dense = AsContiguous(characters, characters.dtype());
  Shape shape = dense.shape();
  const int64_t width = shape.back();
  shape.pop_back();
  CheckAllocation(Product(shape) * int64_t{sizeof(std::string)});
  std::vector<std::string> strings(Product(shape));
  const uint32_t* next = dense.data<uint32_t>();
  for (std::string& text : strings) {
    std::u32string wide(next, next + width);
    wide.erase(wide.find_last_not_of(U'\0') + 1);
    text = Recoded<char, char32_t>(wide);
    next += width;
  }
  return NewStrings(std::move(shape), std::move(strings));
}

// A row of UTF-32 for each string.
Tensor SplitIntoCharacters(const Tensor& strings) {
  std::vector<std::u32string> rows;
  int64_t width = 1;
  for (const std::string_view text : strings.strings())
    width = std::max(width, std::ssize(rows.emplace_back(Recoded<char32_t>(text))));
  Tensor characters = Zeros(DType::kUint32, {std::ssize(rows), width});
  for (size_t i = 0; i < rows.size(); ++i)
    std::ranges::copy(rows[i], characters.data<uint32_t>() + i * width);
  return characters;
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

  const auto [dtype, swapped, characters] = ParseElement(ValueOf(header, "descr"));
  Shape shape = ParseShape(ValueOf(header, "shape"));
  std::vector<int64_t> order = Iota(std::ssize(shape));
  if (ValueOf(header, "fortran_order").starts_with("True")) std::ranges::reverse(order);
  if (characters) {
    order.push_back(std::ssize(shape));
    shape.push_back(*characters);
    CheckShape(shape);
  }
  const int64_t bytes = BytesOf(dtype, shape);
  Require(bytes <= size, "it is cut off: ", dtype, Dims{shape}, " takes ", bytes, " bytes, and ",
          size, " are left");

  Tensor tensor = NewTensor(Ordered(dtype, std::move(shape), order));
  auto* data = tensor.data<uint8_t>();
  read(data, bytes);
  for (int64_t at = 0; swapped && at < bytes; at += SizeOf(dtype)) {
    std::reverse(data + at, data + at + SizeOf(dtype));
  }
  NormalizeBools(tensor);
  return characters ? JoinCharacters(tensor) : tensor;
}

std::string WriteNpy(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  const bool is_text = dtype == DType::kString;
  const bool is_foreign = dtype == DType::kBFloat16 || kNarrowFloats.contains(dtype);
  const DType written = is_foreign                        ? DType::kFloat32
                        : kNarrowIntegers.contains(dtype) ? DType::kInt8
                                                          : dtype;
  const Tensor dense = is_text ? SplitIntoCharacters(tensor) : AsContiguous(tensor, written);
  std::string header =
      absl::StrCat("{'descr': '", SizeOf(dense.dtype()) == 1 ? "|" : "<",
                   is_text ? absl::StrCat("U", dense.shape()[1]) : TypeCode(written),
                   "', 'fortran_order': False, 'shape': (", absl::StrJoin(tensor.shape(), ", "),
                   tensor.rank() == 1 ? "," : "", "), }");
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
