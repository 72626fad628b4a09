// Loads a model and runs it on small inputs, on one side of the switch or the other.

#include "core/elementwise/copy.h"
#include "core/formats/onnx_reader.h"
#include "core/session/model.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

Tensor MakeUp(const TensorSpec& spec, size_t seed) {
  Shape shape;
  for (const Dimension& dimension : spec.shape.value_or(std::vector<Dimension>()))
    shape.push_back(dimension.size.value_or(2));
  CheckShape(shape);
  Require(Product(shape) <= 1 << 14, "too large to be quick");
  const Tensor values = NewTensor(DType::kInt8, shape);
  for (int8_t& value : values.values<int8_t>())
    value = std::array<int8_t, 5>{1, 2, 0, 3, -1}[seed++ % 5];
  return AsContiguous(values, spec.dtype);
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
