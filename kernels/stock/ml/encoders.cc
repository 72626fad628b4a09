#include "core/ops/ml/encoders.h"

#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/elementwise/copy.h"
#include "core/error/excerpt.h"
#include "core/tensor/storage.h"
#include "kernels/stock/ml/families.h"

namespace sluice::ml {
namespace {

using Tensors = std::vector<Tensor>;

constexpr Cost kLookup = {.cycles = 30, .bytes = 16};

// Returns body(T{}) for the T that a Vocabulary finds `dtype` as.
template <class Body>
auto VisitWords(DType dtype, const Body& body) {
  if (dtype == DType::kString) return body(Text());
  return kFloats.contains(dtype) ? body(double{}) : body(int64_t{});
}

Input ReadWords(Operand words, KernelBuilder& builder) {
  return builder.Read(words, Contiguous(Vocabulary::KindOf(words.dtype()), words.shape()));
}

std::string Quoted(Text word) { return Excerpt(word.view()); }
std::string Quoted(auto number) { return absl::StrCat(number); }

Kernel MakeTranslate(const Translate& op, KernelBuilder& builder) {
  const Input keys = ReadWords(op.keys, builder);
  const int64_t bytes = SizeOf(op.outputs[0].dtype);
  return VisitWords(op.keys.dtype(), [&]<class T>(T) -> Kernel {
    return [keys, bytes, dictionary = op.dictionary, count = op.keys.size()](const Call& call) {
      call.team.ParallelFor(count, kLookup, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const int64_t found = dictionary->keys.Find(call.input<T>(keys)[i]);
          const std::byte* value = found < dictionary->keys.size()
                                       ? dictionary->values.data<std::byte>() + found * bytes
                                       : dictionary->fallback.data<std::byte>();
          std::memcpy(call.output() + i * bytes, value, bytes);
        }
      });
    };
  });
}

Kernel MakeOneHotEncode(const OneHotEncode& op, KernelBuilder& builder) {
  const Input words = ReadWords(op.words, builder);
  const int64_t width = op.categories->size();
  return VisitWords(op.words.dtype(), [&]<class T>(T) -> Kernel {
    return [words, width, categories = op.categories, count = op.words.size(),
            allows_unknown = op.allows_unknown](const Call& call) {
      const Cost each = kLookup + Cost{.bytes = 4.0 * width};
      call.team.ParallelFor(count, each, [&](int64_t begin, int64_t end) {
        float* const rows = call.output<float>();
        std::fill(rows + begin * width, rows + end * width, 0.0F);
        for (int64_t i = begin; i < end; ++i) {
          const T word = call.input<T>(words)[i];
          if (const int64_t found = categories->Find(word); found < width) {
            rows[i * width + found] = 1;
          } else if (!allows_unknown) {
            Invalid("the category ", Quoted(word), " is unknown, and the attribute 'zeros' is 0");
          }
        }
      });
    };
  });
}

void CopyElement(const Tensor& from, int64_t index, const Tensor& to, int64_t place) {
  const int64_t bytes = SizeOf(from.dtype());
  std::memcpy(to.data<std::byte>() + place * bytes, from.data<std::byte>() + index * bytes, bytes);
}

Tensors Vectorize(const VectorizeMap& op, DynamicContext& /*context*/) {
  const Tensor row = Zeros(op.values.dtype(), {1, op.vocabulary->size()});
  VisitWords(op.keys.dtype(), [&]<class T>(T) {
    for (int64_t i = 0; i < op.keys.size(); ++i) {
      const int64_t found = op.vocabulary->Find(op.keys.data<T>()[i]);
      if (found < op.vocabulary->size()) CopyElement(op.values, i, row, found);
    }
  });
  return {Owned(row)};
}

// Integers are also taken from "2.5".
Tensor ParseAll(const Tensor& strings, DType dtype) {
  Tensor numbers = NewTensor(dtype, strings.shape());
  for (int64_t i = 0; i < strings.size(); ++i) {
    const Text text = strings.data<Text>()[i];
    if (dtype == DType::kInt64 && absl::SimpleAtoi(text.view(), numbers.data<int64_t>() + i))
      continue;
    double number = 0;
    if (!absl::SimpleAtod(text.view(), &number))
      Invalid("the string ", Quoted(text), " is not a number");
    CopyElement(AsContiguous(Tensor::Scalar(number), dtype), 0, numbers, i);
  }
  return numbers;
}

// Numbers get ONNX Runtime's six decimals.
Tensor Converted(const Tensor& values, DType dtype) {
  if (values.dtype() == dtype) return values;
  if (values.dtype() == DType::kString) return ParseAll(values, dtype);
  if (dtype != DType::kString) return AsContiguous(values, dtype);
  std::vector<std::string> strings;
  for (const double number : ValuesAs<double>(values))
    strings.push_back(absl::StrFormat("%f", number));
  return NewStrings(values.shape(), std::move(strings));
}

Tensors Cast(const CastMap& op, DynamicContext& /*context*/) {
  const Tensor values = Converted(op.values, op.to);
  const std::span<const int64_t> keys = op.keys.values<const int64_t>();
  const Tensor row = Zeros(op.to, {1, op.width.value_or(values.size())});
  const std::string gap = "0.f";  // As ONNX Runtime writes it.
  if (op.to == DType::kString) std::fill_n(row.data<Text>(), row.size(), Text(&gap));
  Ints order = Iota(values.size());
  std::ranges::sort(order, {}, [&](int64_t i) { return keys[i]; });
  for (int64_t rank = 0; rank < values.size(); ++rank) {
    const int64_t place = op.width ? keys[order[rank]] : rank;
    Require(place >= 0, "X has the key ", place, ": a sparse map takes none below 0");
    if (place < row.size()) CopyElement(values, order[rank], row, place);
  }
  return {Owned(row)};
}

// The maps share their keys, and one copy of the scores.
Tensors Zip(const ZipMap& op, DynamicContext& context) {
  constexpr int64_t kBytesPerMap = 512;
  const int64_t width = op.labels->size();
  const int64_t rows = op.scores.size() / width;
  CheckAllocation(rows * kBytesPerMap);
  const Tensor scores = CopyAs(op.scores.values(), DType::kFloat32, context.team());
  const Layout layout = Contiguous(DType::kFloat32, {width});
  Tensors maps;
  maps.reserve(rows);
  for (int64_t row = 0; row < rows; ++row)
    maps.push_back(NewMap(*op.labels, ViewOf(scores, {layout, row * width})));
  return {NewSequence(std::move(maps))};
}

}  // namespace

void OfferEncoders(Backend& backend) {
  backend.Offer("dictionary", MakeTranslate);
  backend.Offer("one-hot categories", MakeOneHotEncode);
  backend.Offer("map to vector", Vectorize);
  backend.Offer("cast of a map", Cast);
  backend.Offer("rows to maps", Zip);
}

}  // namespace sluice::ml
