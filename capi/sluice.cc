#include "capi/sluice.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "capi/options.h"
#include "config/onednn.h"
#include "core/error/error.h"
#include "core/graph/onnx_types.h"
#include "core/json/reports.h"
#include "core/session/info.h"
#include "core/session/session.h"
#include "core/tensor/boxed.h"
#include "core/tensor/dtype_set.h"
#include "core/tensor/layout.h"

struct SluiceError {
  absl::StatusCode code;
  std::string message;
};

struct SluiceTensor {
  sluice::Tensor tensor;
  bool writable = true;
};

struct SluiceSpec {
  std::string name;
  int type;
  bool optional;
  std::vector<SluiceSpec> contents;
  std::optional<sluice::Shape> shape;
};

struct SluiceSession {
  sluice::Session session;
  std::vector<SluiceSpec> inputs;
  std::vector<SluiceSpec> outputs;
};

namespace sluice::capi {
namespace {

int NumberOf(DType dtype) {
  if (dtype == DType::kSequence) return kSluiceSequence;
  if (dtype == DType::kMap) return kSluiceMap;
  return dtype == DType::kNone ? kSluiceNone : static_cast<int>(OnnxCode(dtype));
}

DType DTypeNumbered(int number) {
  const std::optional<DType> dtype = DTypeFromOnnx(number);
  if (!dtype) Invalid("no element type has the number ", number);
  return *dtype;
}

// For when even an error cannot be allocated. Its text is short enough to need no memory.
SluiceError* OutOfMemory() {
  static SluiceError error = {absl::StatusCode::kResourceExhausted, "out of memory"};
  return &error;
}

template <class Body>
SluiceError* ErrorOf(const Body& body) {
  try {
    const absl::Status status = Catching(body);
    return status.ok() ? nullptr : new SluiceError{status.code(), std::string(status.message())};
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

template <class T>
T* NotNull(T* pointer, std::string_view name) {
  Require(pointer != nullptr, name, " is NULL");
  return pointer;
}

// An array with no items may be NULL.
template <class T>
std::span<T> ArrayOf(T* items, size_t count, std::string_view name) {
  return {count == 0 ? items : NotNull(items, name), count};
}

Shape ShapeOf(int rank, const int64_t* shape) {
  Require(rank >= 0 && rank <= kMaxRank, "rank is ", rank, ": expected 0 to ", kMaxRank);
  const std::span sizes = ArrayOf(shape, rank, "shape");
  return {sizes.begin(), sizes.end()};
}

// Sets `*result` to what `make` gives, or to NULL.
template <class Make>
SluiceError* Making(SluiceTensor** result, bool writable, const Make& make) {
  return ErrorOf([&] {
    *NotNull(result, "tensor") = nullptr;
    *result = new SluiceTensor{OrThrow(make()), writable};
  });
}

std::vector<SluiceSpec> SpecsOf(const std::vector<TensorSpec>& declared) {
  std::vector<SluiceSpec> specs;
  for (const TensorSpec& spec : declared) {
    specs.push_back({spec.name, spec.has_dtype ? NumberOf(spec.dtype) : kSluiceUnknownType,
                     spec.optional, SpecsOf(spec.contents)});
    if (!spec.shape) continue;
    Shape& shape = specs.back().shape.emplace();
    for (const Dimension& dimension : *spec.shape) shape.push_back(dimension.size.value_or(-1));
  }
  return specs;
}

// Sets `*result` to the session that `load` gives, or to NULL.
template <class Load>
SluiceError* Loading(SluiceSession** result, const Load& load) {
  return ErrorOf([&] {
    *NotNull(result, "session") = nullptr;
    const Session loaded = OrThrow(load());
    *result = new SluiceSession{loaded, SpecsOf(loaded.inputs()), SpecsOf(loaded.outputs())};
  });
}

// Sets `*result` to a copy of the text that `write` gives, or to NULL.
template <class Write>
SluiceError* Writing(char** result, const Write& write) {
  return ErrorOf([&] {
    *NotNull(result, "json") = nullptr;
    const std::string text = write();
    *result = new char[text.size() + 1];
    std::memcpy(*result, text.c_str(), text.size() + 1);
  });
}

Feeds FeedsOf(std::span<const char* const> names, std::span<SluiceTensor* const> tensors) {
  Feeds feeds;
  for (size_t i = 0; i < names.size(); ++i) {
    const char* name = NotNull(names[i], "an input's name");
    Require(tensors[i] != nullptr, "the input '", name, "' is NULL");
    Require(feeds.emplace(name, tensors[i]->tensor).second, "the input '", name, "' is fed twice");
  }
  return feeds;
}

}  // namespace
}  // namespace sluice::capi

// The definitions below have to be global.
using namespace sluice;
using namespace sluice::capi;

const char* SluiceVersion() { return SLUICE_VERSION; }

const char* SluiceVariant() {
  static const auto* const variant = new std::string(OneDnnFeature().variant);
  return variant->c_str();
}

SluiceError* SluiceConfigureThreads(const char* const* options) {
  return ErrorOf([&] { OrThrow(ConfigureThreads(ParseThreadOptions(options))); });
}

SluiceError* SluiceInfo(const char* const* options, char** json) {
  return Writing(json,
                 [&] { return InfoJson(OrThrow(GetRuntimeInfo(ParseInfoOptions(options)))); });
}

void SluiceTextFree(char* text) { delete[] text; }

int SluiceErrorCode(const SluiceError* error) { return static_cast<int>(error->code); }
const char* SluiceErrorMessage(const SluiceError* error) { return error->message.c_str(); }
void SluiceErrorFree(SluiceError* error) {
  if (error != OutOfMemory()) delete error;
}

SluiceError* SluiceTensorWrap(const void* data, int type, int rank, const int64_t* shape,
                              const int64_t* strides, SluiceTensor** tensor) {
  SluiceError* error =
      SluiceTensorWrapBuffer(const_cast<void*>(data), type, rank, shape, strides, tensor);
  if (error == nullptr) (*tensor)->writable = false;
  return error;
}

SluiceError* SluiceTensorWrapBuffer(void* data, int type, int rank, const int64_t* shape,
                                    const int64_t* strides, SluiceTensor** tensor) {
  return Making(tensor, /*writable=*/true, [&] {
    Shape sizes = ShapeOf(rank, shape);
    return Tensor::Wrap(data, DTypeNumbered(type), std::move(sizes),
                        strides == nullptr ? Strides() : Strides(strides, strides + rank));
  });
}

SluiceError* SluiceTensorAllocate(int type, int rank, const int64_t* shape, void** data,
                                  SluiceTensor** tensor) {
  SluiceError* error = Making(tensor, /*writable=*/true, [&] {
    NotNull(data, "data");
    return Tensor::Allocate(DTypeNumbered(type), ShapeOf(rank, shape));
  });
  if (data != nullptr) *data = error == nullptr ? (*tensor)->tensor.data() : nullptr;
  return error;
}

SluiceError* SluiceTensorFromStrings(const char* const* strings, const size_t* lengths, int rank,
                                     const int64_t* shape, SluiceTensor** tensor) {
  return Making(tensor, /*writable=*/false, [&] {
    Shape sizes = ShapeOf(rank, shape);
    CheckShape(sizes);
    std::vector<std::string> copies;
    for (const char* text : ArrayOf(strings, Product(sizes), "strings")) {
      NotNull(text, "a string");
      copies.emplace_back(text, lengths != nullptr ? lengths[copies.size()] : std::strlen(text));
    }
    return Tensor::FromStrings(std::move(sizes), std::move(copies));
  });
}

SluiceError* SluiceTensorSequence(size_t count, SluiceTensor* const* items, SluiceTensor** tensor) {
  return Making(tensor, /*writable=*/false, [&] {
    std::vector<Tensor> shared;
    for (const SluiceTensor* item : ArrayOf(items, count, "items"))
      shared.push_back(NotNull(item, "an item")->tensor);
    return Tensor::Sequence(std::move(shared));
  });
}

SluiceError* SluiceTensorMap(const SluiceTensor* keys, const SluiceTensor* values,
                             SluiceTensor** tensor) {
  return Making(tensor, /*writable=*/false, [&] {
    return Tensor::Map(NotNull(keys, "keys")->tensor, NotNull(values, "values")->tensor);
  });
}

const void* SluiceTensorData(const SluiceTensor* tensor) {
  return kBoxed.contains(tensor->tensor.dtype()) ? nullptr : tensor->tensor.data();
}
int SluiceTensorType(const SluiceTensor* tensor) { return NumberOf(tensor->tensor.dtype()); }
int SluiceTensorRank(const SluiceTensor* tensor) { return tensor->tensor.rank(); }
const int64_t* SluiceTensorShape(const SluiceTensor* tensor) {
  return tensor->tensor.shape().data();
}

const char* SluiceTensorString(const SluiceTensor* tensor, size_t index, size_t* length) {
  const Tensor& strings = tensor->tensor;
  if (strings.dtype() != DType::kString || std::cmp_greater_equal(index, strings.size()))
    return nullptr;
  const std::string_view text = strings.data<Text>()[index].view();
  if (length != nullptr) *length = text.size();
  return text.empty() ? "" : text.data();  // NOLINT(*-stringview-data-usage): of a whole string.
}

size_t SluiceTensorItemCount(const SluiceTensor* tensor) { return tensor->tensor.items().size(); }

SluiceError* SluiceTensorItem(const SluiceTensor* tensor, size_t index, SluiceTensor** item) {
  return Making(item, /*writable=*/false, [&]() -> absl::StatusOr<Tensor> {
    const std::span<const Tensor> items = NotNull(tensor, "tensor")->tensor.items();
    Require(index < items.size(), "index is ", index, ", but there are ", items.size(), " items");
    return items[index];
  });
}

void SluiceTensorFree(SluiceTensor* tensor) { delete tensor; }

const char* SluiceSpecName(const SluiceSpec* spec) { return spec->name.c_str(); }
int SluiceSpecType(const SluiceSpec* spec) { return spec->type; }

int SluiceSpecRank(const SluiceSpec* spec) {
  return spec->shape ? static_cast<int>(spec->shape->size()) : -1;
}

const int64_t* SluiceSpecShape(const SluiceSpec* spec) {
  return spec->shape ? spec->shape->data() : nullptr;
}

int SluiceSpecIsOptional(const SluiceSpec* spec) { return spec->optional ? 1 : 0; }

const SluiceSpec* SluiceSpecContents(const SluiceSpec* spec, size_t index) {
  return index < spec->contents.size() ? &spec->contents[index] : nullptr;
}

SluiceError* SluiceSessionLoad(const char* path, const char* const* options,
                               SluiceSession** session) {
  return Loading(
      session, [&] { return Session::Load(NotNull(path, "path"), ParseSessionOptions(options)); });
}

SluiceError* SluiceSessionLoadFromMemory(const void* model, size_t size, const char* const* options,
                                         SluiceSession** session) {
  return Loading(session, [&] {
    const std::span bytes = ArrayOf(static_cast<const char*>(model), size, "model");
    return Session::LoadFromMemory({bytes.data(), bytes.size()}, ParseSessionOptions(options));
  });
}

size_t SluiceSessionInputCount(const SluiceSession* session) { return session->inputs.size(); }
size_t SluiceSessionOutputCount(const SluiceSession* session) { return session->outputs.size(); }

const SluiceSpec* SluiceSessionInput(const SluiceSession* session, size_t index) {
  return index < session->inputs.size() ? &session->inputs[index] : nullptr;
}

const SluiceSpec* SluiceSessionOutput(const SluiceSession* session, size_t index) {
  return index < session->outputs.size() ? &session->outputs[index] : nullptr;
}

SluiceError* SluiceSessionRun(const SluiceSession* session, const char* const* options,
                              size_t input_count, const char* const* input_names,
                              SluiceTensor* const* inputs, size_t output_count,
                              SluiceTensor** outputs) {
  return SluiceSessionRunInto(session, options, input_count, input_names, inputs, output_count,
                              nullptr, outputs);
}

SluiceError* SluiceSessionRunInto(const SluiceSession* session, const char* const* options,
                                  size_t input_count, const char* const* input_names,
                                  SluiceTensor* const* inputs, size_t output_count,
                                  SluiceTensor* const* buffers, SluiceTensor** outputs) {
  return ErrorOf([&] {
    std::ranges::fill(ArrayOf(outputs, output_count, "outputs"), nullptr);
    const size_t expected = NotNull(session, "session")->outputs.size();
    Require(output_count == expected, "output_count is ", output_count, ": expected ", expected);
    const Feeds feeds = FeedsOf(ArrayOf(input_names, input_count, "input_names"),
                                ArrayOf(inputs, input_count, "inputs"));
    const auto has_buffer = [&](size_t i) { return buffers != nullptr && buffers[i] != nullptr; };
    RunOptions parsed = ParseRunOptions(options);
    for (size_t i = 0; i < output_count; ++i) {
      if (!has_buffer(i)) continue;
      const std::string& name = session->outputs[i].name;
      Require(buffers[i]->writable, "the buffer for the output '", name,
              "' is read-only: expected one from SluiceTensorWrapBuffer");
      parsed.out.emplace(name, buffers[i]->tensor);
    }
    std::vector<std::unique_ptr<SluiceTensor>> results;
    for (Tensor& tensor : OrThrow(session->session.Run(feeds, parsed))) {
      results.push_back(
          has_buffer(results.size()) ? nullptr : std::make_unique<SluiceTensor>(std::move(tensor)));
    }
    std::ranges::transform(results, outputs, [](auto& result) { return result.release(); });
  });
}

SluiceError* SluiceSessionExplain(const SluiceSession* session, const char* const* options,
                                  size_t input_count, const char* const* input_names,
                                  SluiceTensor* const* inputs, char** json) {
  return Writing(json, [&] {
    const Feeds feeds = FeedsOf(ArrayOf(input_names, input_count, "input_names"),
                                ArrayOf(inputs, input_count, "inputs"));
    std::vector<NodeReport> steps;
    RunOptions parsed = ParseRunOptions(options);
    parsed.observer = [&](const NodeEvent& event) { steps.push_back(event.node); };
    OrThrow(NotNull(session, "session")->session.Run(feeds, parsed));
    return ExplainJson(steps);
  });
}

void SluiceSessionFree(SluiceSession* session) { delete session; }
