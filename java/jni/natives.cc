// The methods of java/sluice/Native.java, which documents them and whose callers check arguments.

#include <jni.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "capi/sluice.h"
#include "java/jni/bridge.h"
#include "java/jni/exit_guard.h"

namespace sluice::jni {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Calls a function of the C API that can fail.
template <class... Parameters, class... Arguments>
void Call(JNIEnv* env, SluiceError* (*function)(Parameters...), Arguments... arguments) {
  const auto call = [&] {
    const Busy busy;
    return function(arguments...);
  };
  if (const Owned<SluiceError> error(call(), SluiceErrorFree); error)
    Throw(env, SluiceErrorCode(error.get()), SluiceErrorMessage(error.get()));
}

// The same, for one whose last parameter is its result.
template <class Result, class Function, class... Arguments>
Result* Make(JNIEnv* env, Function function, Arguments... arguments) {
  Result* result = nullptr;
  Call(env, function, arguments..., &result);
  return result;
}

jbyteArray TakeText(JNIEnv* env, char* text) {
  return ToJava(env, Owned<char>(text, SluiceTextFree).get());
}

SluiceTensor* TensorAt(jlong address) { return PointerAt<SluiceTensor>(address); }
SluiceSession* SessionAt(jlong address) { return PointerAt<SluiceSession>(address); }
const SluiceSpec* SpecAt(jlong address) { return PointerAt<const SluiceSpec>(address); }

int RankOf(const std::vector<int64_t>& shape) { return static_cast<int>(shape.size()); }

// The process.

jbyteArray Version(JNIEnv* env) { return ToJava(env, SluiceVersion()); }
jbyteArray Variant(JNIEnv* env) { return ToJava(env, SluiceVariant()); }

jbyteArray Info(JNIEnv* env) { return TakeText(env, Make<char>(env, SluiceInfo, nullptr)); }

void ConfigureThreads(JNIEnv* env, jobjectArray options) {
  Call(env, SluiceConfigureThreads, TextList(env, options).data());
}

// Values.

jlong Wrap(JNIEnv* env, jobject buffer, jint type, jlongArray sizes) {
  const std::vector shape = LongsOf(env, sizes);
  return AddressOf(Make<SluiceTensor>(env, SluiceTensorWrapBuffer,
                                      env->GetDirectBufferAddress(buffer), type, RankOf(shape),
                                      shape.data(), nullptr));
}

// Calls `visit` with the elements of each array of primitives, which do not move meanwhile.
template <class Visit>
void ForEachRow(JNIEnv* env, jobjectArray rows, jint release_mode, const Visit& visit) {
  ForEach<jarray>(env, rows, [&](jarray row) {
    void* elements = env->GetPrimitiveArrayCritical(row, nullptr);
    if (elements == nullptr) throw std::bad_alloc();
    visit(static_cast<std::byte*>(elements));
    env->ReleasePrimitiveArrayCritical(row, elements, release_mode);
  });
}

jlong CopyRows(JNIEnv* env, jobjectArray rows, jlong offset, jlong row_bytes, jint type,
               jlongArray sizes) {
  const std::vector shape = LongsOf(env, sizes);
  void* data = nullptr;
  Owned<SluiceTensor> tensor(
      Make<SluiceTensor>(env, SluiceTensorAllocate, type, RankOf(shape), shape.data(), &data),
      SluiceTensorFree);
  auto* next = static_cast<std::byte*>(data);
  ForEachRow(env, rows, JNI_ABORT,
             [&](const std::byte* row) { next = std::copy_n(row + offset, row_bytes, next); });
  return AddressOf(tensor.release());
}

void ReadRows(JNIEnv* env, jlong tensor, jobjectArray rows, jlong row_bytes) {
  const auto* next = static_cast<const std::byte*>(SluiceTensorData(TensorAt(tensor)));
  ForEachRow(env, rows, 0, [&](std::byte* row) {
    std::copy_n(next, row_bytes, row);
    next += row_bytes;
  });
}

jlong CopyStrings(JNIEnv* env, jobjectArray strings, jlongArray sizes) {
  const std::vector shape = LongsOf(env, sizes);
  const TextList list(env, strings);
  std::vector<size_t> lengths;
  for (const std::string& text : list.texts()) lengths.push_back(text.size());
  return AddressOf(Make<SluiceTensor>(env, SluiceTensorFromStrings, list.data(), lengths.data(),
                                      RankOf(shape), shape.data()));
}

jbyteArray ReadString(JNIEnv* env, jlong tensor, jlong index) {
  size_t length = 0;
  const char* text = SluiceTensorString(TensorAt(tensor), index, &length);
  return ToJava(env, std::string_view(text, length));
}

jlong Sequence(JNIEnv* env, jlongArray addresses) {
  const std::vector items = LongsOf<SluiceTensor*>(env, addresses);
  return AddressOf(Make<SluiceTensor>(env, SluiceTensorSequence, items.size(), items.data()));
}

jlong Map(JNIEnv* env, jlong keys, jlong values) {
  return AddressOf(Make<SluiceTensor>(env, SluiceTensorMap, TensorAt(keys), TensorAt(values)));
}

jint Type(JNIEnv* /*env*/, jlong value) { return SluiceTensorType(TensorAt(value)); }

jlongArray Shape(JNIEnv* env, jlong value) {
  const SluiceTensor* tensor = TensorAt(value);
  return ToJava(env, std::span(SluiceTensorShape(tensor), SluiceTensorRank(tensor)));
}

jint ItemCount(JNIEnv* /*env*/, jlong value) {
  return static_cast<jint>(SluiceTensorItemCount(TensorAt(value)));
}

jlong Item(JNIEnv* env, jlong value, jint index) {
  return AddressOf(Make<SluiceTensor>(env, SluiceTensorItem, TensorAt(value), index));
}

void FreeValue(JNIEnv* /*env*/, jlong value) { SluiceTensorFree(TensorAt(value)); }

// Specs.

jlong InputSpec(JNIEnv* /*env*/, jlong session, jint index) {
  return AddressOf(SluiceSessionInput(SessionAt(session), index));
}

jlong OutputSpec(JNIEnv* /*env*/, jlong session, jint index) {
  return AddressOf(SluiceSessionOutput(SessionAt(session), index));
}

jlong SpecContents(JNIEnv* /*env*/, jlong spec, jint index) {
  return AddressOf(SluiceSpecContents(SpecAt(spec), index));
}

jbyteArray SpecName(JNIEnv* env, jlong spec) { return ToJava(env, SluiceSpecName(SpecAt(spec))); }
jint SpecType(JNIEnv* /*env*/, jlong spec) { return SluiceSpecType(SpecAt(spec)); }
jboolean SpecIsOptional(JNIEnv* /*env*/, jlong spec) { return SluiceSpecIsOptional(SpecAt(spec)); }

jlongArray SpecShape(JNIEnv* env, jlong spec) {
  const int rank = SluiceSpecRank(SpecAt(spec));
  return rank < 0 ? nullptr : ToJava(env, std::span(SluiceSpecShape(SpecAt(spec)), rank));
}

// Sessions.

jlong Load(JNIEnv* env, jbyteArray path, jobjectArray options) {
  return AddressOf(Make<SluiceSession>(env, SluiceSessionLoad, BytesOf(env, path).c_str(),
                                       TextList(env, options).data()));
}

jlong LoadFromMemory(JNIEnv* env, jbyteArray model, jobjectArray options) {
  const std::string bytes = BytesOf(env, model);
  return AddressOf(Make<SluiceSession>(env, SluiceSessionLoadFromMemory, bytes.data(), bytes.size(),
                                       TextList(env, options).data()));
}

void Run(JNIEnv* env, jlong session, jobjectArray options, jobjectArray names, jlongArray addresses,
         jlongArray slots) {
  const std::vector inputs = LongsOf<SluiceTensor*>(env, addresses);
  const std::vector buffers = LongsOf<SluiceTensor*>(env, slots);
  std::vector<SluiceTensor*> outputs(buffers.size());
  Call(env, SluiceSessionRunInto, SessionAt(session), TextList(env, options).data(), inputs.size(),
       TextList(env, names).data(), inputs.data(), outputs.size(), buffers.data(), outputs.data());
  env->SetLongArrayRegion(slots, 0, static_cast<jsize>(outputs.size()),
                          reinterpret_cast<const jlong*>(outputs.data()));
}

jbyteArray Explain(JNIEnv* env, jlong session, jobjectArray options, jobjectArray names,
                   jlongArray addresses) {
  const std::vector inputs = LongsOf<SluiceTensor*>(env, addresses);
  return TakeText(
      env, Make<char>(env, SluiceSessionExplain, SessionAt(session), TextList(env, options).data(),
                      inputs.size(), TextList(env, names).data(), inputs.data()));
}

void FreeSession(JNIEnv* /*env*/, jlong session) {
  const Busy busy;
  SluiceSessionFree(SessionAt(session));
}

void RegisterAll(JNIEnv* env) {
  jclass owner = Checked(env->FindClass("sluice/Native"));
  Method<Version>::Register(env, owner, "version");
  Method<Variant>::Register(env, owner, "variant");
  Method<Info>::Register(env, owner, "info");
  Method<ConfigureThreads>::Register(env, owner, "configureThreads");
  Method<Wrap>::Register(env, owner, "wrap");
  Method<CopyRows>::Register(env, owner, "copyRows");
  Method<ReadRows>::Register(env, owner, "readRows");
  Method<CopyStrings>::Register(env, owner, "copyStrings");
  Method<ReadString>::Register(env, owner, "readString");
  Method<Sequence>::Register(env, owner, "sequence");
  Method<Map>::Register(env, owner, "map");
  Method<Type>::Register(env, owner, "type");
  Method<Shape>::Register(env, owner, "shape");
  Method<ItemCount>::Register(env, owner, "itemCount");
  Method<Item>::Register(env, owner, "item");
  Method<FreeValue>::Register(env, owner, "freeValue");
  Method<InputSpec>::Register(env, owner, "inputSpec");
  Method<OutputSpec>::Register(env, owner, "outputSpec");
  Method<SpecContents>::Register(env, owner, "specContents");
  Method<SpecName>::Register(env, owner, "specName");
  Method<SpecType>::Register(env, owner, "specType");
  Method<SpecIsOptional>::Register(env, owner, "specIsOptional");
  Method<SpecShape>::Register(env, owner, "specShape");
  Method<Load>::Register(env, owner, "load");
  Method<LoadFromMemory>::Register(env, owner, "loadFromMemory");
  Method<Run>::Register(env, owner, "run");
  Method<Explain>::Register(env, owner, "explain");
  Method<FreeSession>::Register(env, owner, "freeSession");
}

}  // namespace
}  // namespace sluice::jni

// NOLINTNEXTLINE(readability-identifier-naming): the JVM looks for this name.
JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  void* env = nullptr;
  if (vm->GetEnv(&env, JNI_VERSION_10) != JNI_OK) return JNI_ERR;
  try {
    sluice::jni::RegisterAll(static_cast<JNIEnv*>(env));
  } catch (const std::exception&) {
    return JNI_ERR;
  }
  sluice::jni::GuardExit();
  return JNI_VERSION_10;
}
