// Loads a model and runs it on small inputs, on one side of the switch or the other.

#include "core/elementwise/copy.h"
#include "core/formats/onnx_reader.h"
#include "core/session/model.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

constexpr auto kTexts =
    std::to_array<std::string_view>({"a", "", "The cat, a caf\u00e9", "-1.5", "b", "\xff", "7"});

Tensor MakeUpTensor(DType dtype, const Shape& shape, size_t seed) {
  CheckShape(shape);
  Require(Product(shape) <= 1 << 14, "too large to be quick");
  if (dtype == DType::kString) {
    std::vector<std::string> strings(Product(shape));
    const size_t kinds = 1 + seed % kTexts.size();  // Most runs have no text that is refused.
    for (std::string& text : strings) text = kTexts[seed++ % kinds];
    return NewStrings(shape, std::move(strings));
  }
  const Tensor values = NewTensor(DType::kInt8, shape);
  for (int8_t& value : values.values<int8_t>())
    value = std::array<int8_t, 5>{1, 2, 0, 3, -1}[seed++ % 5];
  return AsContiguous(values, dtype);
}

Tensor MakeUp(const TensorSpec& spec, size_t seed) {
  if (spec.optional && seed % 3 == 0) return Tensor::None();
  if (spec.dtype == DType::kMap) {
    return OrThrow(Tensor::Map(MakeUpTensor(spec.contents[0].dtype, {2}, seed),
                               MakeUpTensor(spec.contents[1].dtype, {2}, seed)));
  }
  if (spec.dtype == DType::kSequence) {
    std::vector<Tensor> items;
    while (items.size() < seed % 4) items.push_back(MakeUp(spec.contents[0], seed + items.size()));
    return NewSequence(std::move(items));
  }
  Shape shape;
  for (const Dimension& dimension : spec.shape.value_or(std::vector<Dimension>()))
    shape.push_back(dimension.size.value_or(2));
  return MakeUpTensor(spec.dtype, shape, seed);
}

void LoadAndRun(std::string_view bytes) {
  // A folder that cannot exist keeps external data from naming real files.
  Model model([&] { return ParseOnnxModel(bytes, "/dev/null"); },
              {.onednn = bytes.size() % 2 == 0, .placement = Placement::kOneDnn, .threads = 1});
  Feeds feeds;
  for (const TensorSpec& input : model.signature().required())
    feeds.emplace(input.name, MakeUp(input, bytes.size() + feeds.size()));
  model.Run(feeds,
            {.limits = {.deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1)}});
}

}  // namespace
}  // namespace sluice

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sluice::Catching([&] {
    sluice::LoadAndRun({reinterpret_cast<const char*>(data), size});
  }).IgnoreError();
  return 0;
}
