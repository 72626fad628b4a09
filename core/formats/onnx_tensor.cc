#include <algorithm>
#include <cstring>

#include "absl/strings/numbers.h"
#include "core/elementwise/copy.h"
#include "core/elementwise/narrow_casts.h"
#include "core/error/error.h"
#include "core/formats/file.h"
#include "core/formats/onnx_proto.h"
#include "core/graph/onnx_types.h"
#include "core/tensor/boxed.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

Layout LayoutOf(const onnx::TensorProto& proto) {
  const std::optional<DType> dtype = DTypeFromOnnx(proto.data_type());
  if (!dtype) Unsupported("element type ", OnnxTypeName(proto.data_type()));
  Shape shape(proto.dims().begin(), proto.dims().end());
  CheckShape(shape);
  return Contiguous(*dtype, std::move(shape));
}

// In a file, elements of less than a byte follow each other with no gap, lowest bits first.
bool IsPacked(const Layout& layout) { return BitsOf(layout.dtype) < 8; }

int64_t StoredBytes(const Layout& layout) {
  return CeilDiv(Product(layout.shape) * BitsOf(layout.dtype), 8);
}

Layout StoredLayout(const Layout& layout) {
  return IsPacked(layout) ? Contiguous(DType::kUint8, {StoredBytes(layout)}) : layout;
}

Tensor Unpacked(const Tensor& bytes, const Layout& layout) {
  const int64_t bits = BitsOf(layout.dtype);
  Tensor tensor = NewTensor(layout);
  const auto* next = bytes.data<uint8_t>();
  unsigned held = 0;
  int64_t held_bits = 0;
  for (uint8_t& code : std::span(tensor.data<uint8_t>(), tensor.size())) {
    if (held_bits < bits) {
      held |= *next++ << held_bits;
      held_bits += 8;
    }
    code = held & ((1U << bits) - 1);
    held >>= bits;
    held_bits -= bits;
  }
  return tensor;
}

void RequireBytes(const Layout& layout, int64_t bytes) {
  Require(bytes == StoredBytes(layout), layout.dtype, Dims{layout.shape}, " takes ",
          StoredBytes(layout), " bytes, but its data has ", bytes);
}

Tensor ReadExternal(const onnx::TensorProto& proto, const Layout& layout,
                    const DataFolder& directory) {
  fs::path location;
  int64_t offset = 0;
  int64_t length = StoredBytes(layout);
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() != "offset" && entry.key() != "length") continue;
    int64_t& number = entry.key() == "offset" ? offset : length;
    Require(absl::SimpleAtoi(entry.value(), &number) && number >= 0, "its ", entry.key(), " is '",
            entry.value(), "': expected a whole number");
  }
  // Symlinks are followed, as model hubs keep every file behind one.
  Require(!location.empty() && location.is_relative() &&
              std::ranges::count(location, fs::path("..")) == 0,
          "its data is in '", location.string(), "': expected a path inside the model's folder");
  RequireBytes(layout, length);
  if (!directory) {
    Fail(absl::StatusCode::kNotFound, "its data is in the file '", location.string(),
         "': load a model that has external weights by its path");
  }
  return InContext(
      [&] { return absl::StrCat("its data file '", (*directory / location).string(), "'"); },
      [&] {
        const InputFile file(*directory / location);
        Require(offset <= file.size() && length <= file.size() - offset, "it has ", file.size(),
                " bytes: expected ", length, " from offset ", offset);
        Tensor tensor = NewTensor(StoredLayout(layout));
        file.Read(offset, length, tensor.data());
        return tensor;
      });
}

// Each value holds one element in its low bytes; for the half types, their bits.
template <class T>
Tensor FromList(const google::protobuf::RepeatedField<T>& values, const Layout& layout) {
  Require(values.size() == Product(layout.shape), "the shape ", Dims{layout.shape}, " takes ",
          Product(layout.shape), " values, but it has ", values.size());
  Tensor tensor = NewTensor(layout);
  const int64_t size = SizeOf(layout.dtype);
  for (int i = 0; i < values.size(); ++i)
    std::memcpy(tensor.data<std::byte>() + i * size, &values[i], size);
  return tensor;
}

// Of the tensor's own type, or else the bytes in which it is packed.
Tensor ReadAsStored(const onnx::TensorProto& proto, const Layout& layout,
                    const DataFolder& directory) {
  if (layout.dtype == DType::kString)
    return NewStrings(layout.shape, {proto.string_data().begin(), proto.string_data().end()});
  if (proto.data_location() == onnx::TensorProto::EXTERNAL)
    return ReadExternal(proto, layout, directory);
  if (proto.has_raw_data()) {
    RequireBytes(layout, std::ssize(proto.raw_data()));
    Tensor tensor = NewTensor(StoredLayout(layout));
    std::ranges::copy(proto.raw_data(), tensor.data<char>());
    return tensor;
  }
  switch (layout.dtype) {
    case DType::kFloat32:
      return FromList(proto.float_data(), layout);
    case DType::kFloat64:
      return FromList(proto.double_data(), layout);
    case DType::kInt64:
      return FromList(proto.int64_data(), layout);
    case DType::kUint32:
    case DType::kUint64:
      return FromList(proto.uint64_data(), layout);
    case DType::kFloat6E2M3:
    case DType::kFloat6E3M2:
      Require(std::ranges::all_of(proto.int32_data(), [](int32_t code) { return code >> 6 == 0; }),
              "a value of ", layout.dtype, " has more than 6 bits");
      return FromList(proto.int32_data(), layout);
    default:
      if (IsPacked(layout)) RequireBytes(layout, proto.int32_data_size());
      return FromList(proto.int32_data(), StoredLayout(layout));
  }
}

// Smaller ones are copied, which aligns them for the kernels that read them as they are.
constexpr size_t kLeastAdoptedBytes = 16 << 10;

Tensor Adopt(onnx::TensorProto& proto) {
  Layout layout = LayoutOf(proto);
  RequireBytes(layout, std::ssize(proto.raw_data()));
  const auto bytes = std::make_shared<std::string>(std::move(*proto.mutable_raw_data()));
  Tensor tensor = TensorAccess::Make(std::move(layout), bytes->data(), bytes);
  NormalizeBools(tensor);
  return tensor;
}

}  // namespace

Tensor ConvertTensor(const onnx::TensorProto& proto, const DataFolder& directory) {
  const Layout layout = LayoutOf(proto);
  Tensor tensor = ReadAsStored(proto, layout, directory);
  if (tensor.dtype() != layout.dtype) return Unpacked(tensor, layout);
  NormalizeBools(tensor);
  return tensor;
}

Tensor TakeTensor(onnx::TensorProto& proto, const DataFolder& directory) {
  const bool adopts = proto.data_type() != onnx::TensorProto::STRING &&
                      proto.data_location() != onnx::TensorProto::EXTERNAL &&
                      proto.raw_data().size() >= kLeastAdoptedBytes && !IsPacked(LayoutOf(proto));
  Tensor tensor = adopts ? Adopt(proto) : ConvertTensor(proto, directory);
  onnx::TensorProto emptied;
  emptied.Swap(&proto);
  return tensor;
}

bool HasNibbles(const onnx::TensorProto& proto) {
  return proto.data_type() == onnx::TensorProto::INT4 ||
         proto.data_type() == onnx::TensorProto::UINT4;
}

Tensor TakeNibbles(onnx::TensorProto& proto, const DataFolder& directory) {
  proto.set_data_type(onnx::TensorProto::UINT8);
  const int64_t count = Product(LayoutOf(proto).shape);
  proto.clear_dims();
  proto.add_dims(CeilDiv(count, 2));
  return TakeTensor(proto, directory);
}

Tensor ConvertSparseTensor(const onnx::SparseTensorProto& proto, const DataFolder& directory) {
  const Tensor values = ConvertTensor(proto.values(), directory);
  const Tensor indices = ConvertTensor(proto.indices(), directory);
  Tensor dense = Zeros(values.dtype(), {proto.dims().begin(), proto.dims().end()});
  // An index is one number into the flattened tensor, or one number for each axis.
  const Layout grid =
      indices.rank() == 2 ? dense.layout() : Contiguous(dense.dtype(), {dense.size()});
  const std::vector<int64_t> numbers = ValuesAs<int64_t>(indices);
  Require(numbers.size() == values.size() * grid.shape.size(),
          "its indices do not match its values");
  const int64_t size = SizeOf(dense.dtype());
  auto number = numbers.begin();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < grid.shape.size(); ++axis, ++number) {
      Require(*number >= 0 && *number < grid.shape[axis], "its index ", *number,
              " is out of range");
      offset += *number * grid.strides[axis];
    }
    std::copy_n(values.data<std::byte>() + i * size, size, dense.data<std::byte>() + offset * size);
  }
  return Owned(std::move(dense));
}

}  // namespace sluice
