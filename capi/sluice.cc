#include "capi/sluice.h"

#include <algorithm>
#include <array>
#include <span>

#include "capi/options.h"
#include "config/onednn.h"
#include "core/error/error.h"
#include "core/session/session.h"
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
  std::optional<sluice::Shape> shape;
};

struct SluiceSession {
  sluice::Session session;
  std::vector<SluiceSpec> inputs;
  std::vector<SluiceSpec> outputs;
};

namespace sluice::capi {
namespace {

struct Type {
  int number;
  DType dtype;
};

constexpr auto kTypes = std::to_array<Type>({
    {kSluiceFloat32, DType::kFloat32},
    {kSluiceFloat64, DType::kFloat64},
    {kSluiceFloat16, DType::kFloat16},
    {kSluiceBFloat16, DType::kBFloat16},
    {kSluiceInt8, DType::kInt8},
    {kSluiceInt16, DType::kInt16},
    {kSluiceInt32, DType::kInt32},
    {kSluiceInt64, DType::kInt64},
    {kSluiceUint8, DType::kUint8},
    {kSluiceUint16, DType::kUint16},
    {kSluiceUint32, DType::kUint32},
    {kSluiceUint64, DType::kUint64},
    {kSluiceBool, DType::kBool},
});

int NumberOf(DType dtype) { return std::ranges::find(kTypes, dtype, &Type::dtype)->number; }

DType DTypeNumbered(int number) {
  const auto* type = std::ranges::find(kTypes, number, &Type::number);
  Require(type != kTypes.end(), "no element type has the number ", number);
  return type->dtype;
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

std::vector<SluiceSpec> SpecsOf(const std::vector<TensorSpec>& declared) {
  std::vector<SluiceSpec> specs;
  for (const TensorSpec& spec : declared) {
    specs.push_back({spec.name, spec.has_dtype ? NumberOf(spec.dtype) : kSluiceUnknownType});
    if (!spec.shape) continue;
    Shape& shape = specs.back().shape.emplace();
    for (const Dimension& dimension : *spec.shape) shape.push_back(dimension.size.value_or(-1));
  }
  return specs;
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
  return ErrorOf([&] {
    *NotNull(tensor, "tensor") = nullptr;
    Require(rank >= 0 && rank <= kMaxRank, "rank is ", rank, ": expected 0 to ", kMaxRank);
    const std::span sizes = ArrayOf(shape, rank, "shape");
    *tensor = new SluiceTensor{
        OrThrow(Tensor::Wrap(data, DTypeNumbered(type), {sizes.begin(), sizes.end()},
                             strides == nullptr ? Strides() : Strides(strides, strides + rank)))};
  });
}

const void* SluiceTensorData(const SluiceTensor* tensor) { return tensor->tensor.data(); }
int SluiceTensorType(const SluiceTensor* tensor) { return NumberOf(tensor->tensor.dtype()); }
int SluiceTensorRank(const SluiceTensor* tensor) { return tensor->tensor.rank(); }
const int64_t* SluiceTensorShape(const SluiceTensor* tensor) {
  return tensor->tensor.shape().data();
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

SluiceError* SluiceSessionLoad(const char* path, const char* const* options,
                               SluiceSession** session) {
  return ErrorOf([&] {
    *NotNull(session, "session") = nullptr;
    const Session loaded =
        OrThrow(Session::Load(NotNull(path, "path"), ParseSessionOptions(options)));
    *session = new SluiceSession{loaded, SpecsOf(loaded.inputs()), SpecsOf(loaded.outputs())};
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

void SluiceSessionFree(SluiceSession* session) { delete session; }
