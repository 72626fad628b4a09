// What the readers' tests share. They encode protobuf themselves, which can also make bad files.

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/error/error.h"
#include "core/tensor/tensor.h"
#include "gmock/gmock.h"

namespace sluice {

// Empty if `body` succeeds.
template <class Body>
std::string ErrorOf(const Body& body) {
  return std::string(Catching([&] { body(); }).message());
}

// In the order of memory.
template <class T>
std::vector<T> Elements(const Tensor& tensor) {
  return {tensor.data<T>(), tensor.data<T>() + tensor.size()};
}

template <class T>
std::string RawBytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// An empty folder of the current test's own.
inline std::filesystem::path NewFolder() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::filesystem::path folder = testing::TempDir() + test.test_suite_name() + test.name();
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  return folder;
}

inline std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 128; value /= 128) bytes += static_cast<char>(128 + value % 128);
  return bytes + static_cast<char>(value);
}

// A message is its fields, one after another. `number` is from onnx.proto.
inline std::string Field(int number, int64_t value) { return Varint(number * 8) + Varint(value); }

inline std::string Field(int number, const std::string& bytes) {
  return Varint(number * 8 + 2) + Varint(bytes.size()) + bytes;
}

inline constexpr int kOnnxFloat32 = 1;
inline constexpr int kOnnxInt64 = 7;

// A TensorProto, but for its data.
inline std::string TensorHeader(int type, const Shape& shape) {
  std::string proto = Field(2, type);
  for (const int64_t size : shape) proto += Field(1, size);
  return proto;
}

inline std::string RawData(const std::string& bytes) { return Field(9, bytes); }

}  // namespace sluice
