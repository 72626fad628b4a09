// Sluice's C API. A program built against one release runs with every later one.
//
//   SluiceSession* session = NULL;
//   const char* options[] = {"threads=2", "onednn=on", NULL};
//   SluiceError* error = SluiceSessionLoad("digits.onnx", options, &session);
//
// A function that can fail returns NULL, or an error that the caller frees. On failure it sets its
// results to NULL. Options are a list of "name=value" that ends with NULL, or NULL for none.
//
// Any number of threads may use one object at once, provided that none is freeing it. The Free
// functions accept NULL; the other functions that cannot fail need a live object.

#ifndef SLUICE_H_
#define SLUICE_H_

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct SluiceError SluiceError;
typedef struct SluiceTensor SluiceTensor;
typedef struct SluiceSpec SluiceSpec;
typedef struct SluiceSession SluiceSession;

// The library.

const char* SluiceVersion(void);  // Such as "0.1.0".
const char* SluiceVariant(void);  // Such as "mkl_threadpool".

// Replaces the process's settings: budget, spin_us and parallel_threshold_ns. Fails while any
// session is alive.
SluiceError* SluiceConfigureThreads(const char* const* options);

// What `sluice info --json` prints. The one option is onednn. The caller frees the text.
SluiceError* SluiceInfo(const char* const* options, char** json);

void SluiceTextFree(char* text);

// Errors.

// The numbers are Abseil's and gRPC's. Treat any that is not named here as a general failure.
enum {
  kSluiceInvalidArgument = 3,
  kSluiceDeadlineExceeded = 4,
  kSluiceNotFound = 5,
  kSluicePermissionDenied = 7,
  kSluiceResourceExhausted = 8,
  kSluiceFailedPrecondition = 9,
  kSluiceUnimplemented = 12,
  kSluiceInternal = 13
};

int SluiceErrorCode(const SluiceError* error);
const char* SluiceErrorMessage(const SluiceError* error);
void SluiceErrorFree(SluiceError* error);

// Tensors.

// Element types, numbered as in ONNX's TensorProto.
enum {
  kSluiceUnknownType = 0,  // Only from SluiceSpecType. No tensor has it.
  kSluiceFloat32 = 1,
  kSluiceUint8 = 2,
  kSluiceInt8 = 3,
  kSluiceUint16 = 4,
  kSluiceInt16 = 5,
  kSluiceInt32 = 6,
  kSluiceInt64 = 7,
  kSluiceString = 8,
  kSluiceBool = 9,  // One byte, 0 or 1.
  kSluiceFloat16 = 10,
  kSluiceFloat64 = 11,
  kSluiceUint32 = 12,
  kSluiceUint64 = 13,
  kSluiceBFloat16 = 16,

  // Each element has a byte to itself, and lies in its low bits.
  kSluiceFloat8E4M3FN = 17,
  kSluiceFloat8E4M3FNUZ = 18,
  kSluiceFloat8E5M2 = 19,
  kSluiceFloat8E5M2FNUZ = 20,
  kSluiceUint4 = 21,
  kSluiceInt4 = 22,
  kSluiceFloat4E2M1 = 23,
  kSluiceFloat8E8M0 = 24,
  kSluiceUint2 = 25,
  kSluiceInt2 = 26,
  kSluiceFloat6E2M3 = 27,
  kSluiceFloat6E3M2 = 28,

  // A model's other values travel as tensors of rank 0.
  kSluiceSequence = -1,
  kSluiceMap = -2,
  kSluiceNone = -3  // An optional that is empty. To feed one, leave the input out.
};

// Views `data`, which must outlive the tensor and is never written. Strides count elements, and
// may be zero or negative; NULL means row-major.
SluiceError* SluiceTensorWrap(const void* data, int type, int rank, const int64_t* shape,
                              const int64_t* strides, SluiceTensor** tensor);

// The same, for memory that a run may write.
SluiceError* SluiceTensorWrapBuffer(void* data, int type, int rank, const int64_t* shape,
                                    const int64_t* strides, SluiceTensor** tensor);

// A row-major tensor with memory of its own, which the caller fills through `*data`.
SluiceError* SluiceTensorAllocate(int type, int rank, const int64_t* shape, void** data,
                                  SluiceTensor** tensor);

// Copies strings of UTF-8, in row-major order. If `lengths` is NULL, each ends with a NUL.
SluiceError* SluiceTensorFromStrings(const char* const* strings, const size_t* lengths, int rank,
                                     const int64_t* shape, SluiceTensor** tensor);

// The items have one type. They may be freed at once, but memory that they wrap must stay.
SluiceError* SluiceTensorSequence(size_t count, SluiceTensor* const* items, SluiceTensor** tensor);

// Copies two row-major vectors of one length. The keys are int64 or strings.
SluiceError* SluiceTensorMap(const SluiceTensor* keys, const SluiceTensor* values,
                             SluiceTensor** tensor);

const void* SluiceTensorData(const SluiceTensor* tensor);  // NULL unless it holds numbers or bools.
int SluiceTensorType(const SluiceTensor* tensor);
int SluiceTensorRank(const SluiceTensor* tensor);
const int64_t* SluiceTensorShape(const SluiceTensor* tensor);

// Lives as long as the tensor, and ends with a NUL that `length` does not count. `length` may be
// NULL. Gives NULL past the last string.
const char* SluiceTensorString(const SluiceTensor* tensor, size_t index, size_t* length);

// The items of a sequence. A map has two: its keys and its values. The caller frees `item`.
size_t SluiceTensorItemCount(const SluiceTensor* tensor);
SluiceError* SluiceTensorItem(const SluiceTensor* tensor, size_t index, SluiceTensor** item);

void SluiceTensorFree(SluiceTensor* tensor);

// What a model declares about an input or an output. It lives as long as its session.

const char* SluiceSpecName(const SluiceSpec* spec);

// kSluiceUnknownType for an output whose type the model omits and Sluice cannot infer.
int SluiceSpecType(const SluiceSpec* spec);

int SluiceSpecRank(const SluiceSpec* spec);              // -1 if it is not declared.
const int64_t* SluiceSpecShape(const SluiceSpec* spec);  // -1 for a size that may vary.
int SluiceSpecIsOptional(const SluiceSpec* spec);

// Of a sequence: its item. Of a map: its key and its value. NULL past the last.
const SluiceSpec* SluiceSpecContents(const SluiceSpec* spec, size_t index);

// Sessions.

// The options are onednn, placement, precision, tuning, stock_only (which may repeat), threads,
// inter_op, flush_denormals and cache_bytes.
SluiceError* SluiceSessionLoad(const char* path, const char* const* options,
                               SluiceSession** session);

// From the contents of a model's file, which are needed during the call only. A model with external
// weights is refused.
SluiceError* SluiceSessionLoadFromMemory(const void* model, size_t size, const char* const* options,
                                         SluiceSession** session);

size_t SluiceSessionInputCount(const SluiceSession* session);  // Without the weights.
size_t SluiceSessionOutputCount(const SluiceSession* session);

// NULL past the last.
const SluiceSpec* SluiceSessionInput(const SluiceSession* session, size_t index);
const SluiceSpec* SluiceSessionOutput(const SluiceSession* session, size_t index);

// Fills `outputs` with all of the model's, in its order. They are row-major, the caller frees
// them, and they may outlive the session. `outputs` may not overlap `inputs`. The one option is
// timeout_ms.
SluiceError* SluiceSessionRun(const SluiceSession* session, const char* const* options,
                              size_t input_count, const char* const* input_names,
                              SluiceTensor* const* inputs, size_t output_count,
                              SluiceTensor** outputs);

// The same, but writes each output whose entry in `buffers` is not NULL into that buffer, and sets
// its entry in `outputs`, which is another array, to NULL. A buffer is from SluiceTensorWrapBuffer
// or SluiceTensorAllocate, or is an earlier output, and has its output's type and shape. It may
// overlap an input: a cache grows in place if its past is the start of the buffer for its present.
// A run that fails may have written a part.
SluiceError* SluiceSessionRunInto(const SluiceSession* session, const char* const* options,
                                  size_t input_count, const char* const* input_names,
                                  SluiceTensor* const* inputs, size_t output_count,
                                  SluiceTensor* const* buffers, SluiceTensor** outputs);

// Runs once, and gives what `sluice explain --json` prints: the kernel of each step, and why. The
// one option is timeout_ms. The caller frees the text.
SluiceError* SluiceSessionExplain(const SluiceSession* session, const char* const* options,
                                  size_t input_count, const char* const* input_names,
                                  SluiceTensor* const* inputs, char** json);

void SluiceSessionFree(SluiceSession* session);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*, performance-enum-size)

#endif  // SLUICE_H_
