// Carries arrays, pointers and errors between C++ and the JVM.
//
// Text travels as bytes of UTF-8, since JNI's own strings are in another encoding.

#pragma once

#include <jni.h>

#include <cstdint>
#include <exception>
#include <limits>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "capi/sluice.h"

namespace sluice::jni {

// Unwinds to the native method's entry, where the JVM throws the exception that is pending.
struct PendingException : std::exception {};

// For the JNI functions that give null when they throw.
template <class T>
T Checked(T result) {
  if (result == nullptr) throw PendingException();
  return result;
}

template <class T>
T* PointerAt(jlong address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): Java holds a long.
}

inline jlong AddressOf(const void* pointer) { return reinterpret_cast<jlong>(pointer); }

inline jbyteArray ToJava(JNIEnv* env, std::string_view text) {
  if (text.size() > std::numeric_limits<jsize>::max()) throw std::bad_alloc();
  const auto size = static_cast<jsize>(text.size());
  jbyteArray bytes = Checked(env->NewByteArray(size));
  env->SetByteArrayRegion(bytes, 0, size, reinterpret_cast<const jbyte*>(text.data()));
  return bytes;
}

inline jlongArray ToJava(JNIEnv* env, std::span<const int64_t> numbers) {
  const auto size = static_cast<jsize>(numbers.size());
  jlongArray longs = Checked(env->NewLongArray(size));
  env->SetLongArrayRegion(longs, 0, size, numbers.data());
  return longs;
}

inline std::string BytesOf(JNIEnv* env, jbyteArray array) {
  const jsize size = env->GetArrayLength(array);
  std::string bytes(size, '\0');
  env->GetByteArrayRegion(array, 0, size, reinterpret_cast<jbyte*>(bytes.data()));
  return bytes;
}

// As numbers or as pointers.
template <class T = int64_t>
std::vector<T> LongsOf(JNIEnv* env, jlongArray array) {
  static_assert(sizeof(T) == sizeof(jlong));  // NOLINT(bugprone-sizeof-expression)
  const jsize size = env->GetArrayLength(array);
  std::vector<T> longs(size);
  env->GetLongArrayRegion(array, 0, size, reinterpret_cast<jlong*>(longs.data()));
  return longs;
}

// Calls `visit` with each array in an array of arrays.
template <class Array, class Visit>
void ForEach(JNIEnv* env, jobjectArray arrays, const Visit& visit) {
  const jsize count = env->GetArrayLength(arrays);
  for (jsize i = 0; i < count; ++i) {
    jobject array = env->GetObjectArrayElement(arrays, i);
    visit(static_cast<Array>(array));
    env->DeleteLocalRef(array);
  }
}

// A byte[][] as the C API's list of strings, which ends with NULL.
class TextList {
 public:
  TextList(JNIEnv* env, jobjectArray arrays) {
    ForEach<jbyteArray>(env, arrays,
                        [&](jbyteArray bytes) { texts_.push_back(BytesOf(env, bytes)); });
    pointers_.reserve(texts_.size() + 1);
    for (const std::string& text : texts_) pointers_.push_back(text.c_str());
    pointers_.push_back(nullptr);
  }
  TextList(const TextList&) = delete;
  TextList& operator=(const TextList&) = delete;

  const std::vector<std::string>& texts() const { return texts_; }
  const char* const* data() const { return pointers_.data(); }

 private:
  std::vector<std::string> texts_;
  std::vector<const char*> pointers_;
};

[[noreturn]] inline void Throw(JNIEnv* env, int code, std::string_view message) {
  jclass type = Checked(env->FindClass("sluice/SluiceException"));
  jmethodID constructor = Checked(env->GetMethodID(type, "<init>", "(I[B)V"));
  jobject exception = env->NewObject(type, constructor, code, ToJava(env, message));
  if (env->ExceptionCheck() == JNI_FALSE) env->Throw(static_cast<jthrowable>(exception));
  throw PendingException();
}

template <class T>
constexpr std::string_view Descriptor() {
  if (std::is_same_v<T, void>) return "V";
  if (std::is_same_v<T, jboolean>) return "Z";
  if (std::is_same_v<T, jint>) return "I";
  if (std::is_same_v<T, jlong>) return "J";
  if (std::is_same_v<T, jbyteArray>) return "[B";
  if (std::is_same_v<T, jlongArray>) return "[J";
  if (std::is_same_v<T, jobjectArray>) return "[Ljava/lang/Object;";
  return "Ljava/lang/Object;";
}

// Makes a static native method of a function. Its signature follows from the function's, so a
// mismatch with the Java declaration fails as the library loads.
template <auto kFunction>
struct Method;

template <class Result, class... Arguments, Result (*kFunction)(JNIEnv*, Arguments...)>
struct Method<kFunction> {
  static Result Enter(JNIEnv* env, jclass /*owner*/, Arguments... arguments) {
    try {
      return kFunction(env, arguments...);
    } catch (const PendingException&) {
      return Result();
    } catch (const std::bad_alloc&) {
      jclass type = env->FindClass("java/lang/OutOfMemoryError");
      if (type != nullptr) env->ThrowNew(type, "Sluice is out of native memory");
      return Result();
    }
  }

  static void Register(JNIEnv* env, jclass owner, std::string name) {
    std::string signature = "(";
    ((signature += Descriptor<Arguments>()), ...);
    signature.append(")").append(Descriptor<Result>());
    const JNINativeMethod method = {name.data(), signature.data(), reinterpret_cast<void*>(Enter)};
    if (env->RegisterNatives(owner, &method, 1) != JNI_OK || env->ExceptionCheck() == JNI_TRUE)
      throw PendingException();
  }
};

}  // namespace sluice::jni
