#include "core/formats/npy.h"

#include "core/formats/testing.h"

namespace sluice {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

Tensor Read(std::string_view file) {
  return ReadNpy(std::ssize(file), [&](void* into, int64_t bytes) {
    EXPECT_LE(bytes, std::ssize(file));
    file.remove_prefix(file.copy(static_cast<char*>(into), bytes));
  });
}

std::string Npy(std::string_view type, std::string_view shape, const std::string& data,
                std::string_view fortran_order = "False", char version = 1) {
  const std::string header = absl::StrCat(
      "{'descr': '", type, "', 'fortran_order': ", fortran_order, ", 'shape': ", shape, ", }\n");
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

TEST(Npy, ReadsEveryVersion) {
  for (const char version : {1, 2, 3}) {
    const Tensor tensor = Read(Npy("<f4", "(2, 1)", RawBytes<float>({1, 2}), "False", version));
    EXPECT_THAT(tensor.shape(), ElementsAre(2, 1));
    EXPECT_THAT(tensor.values<float>(), ElementsAre(1, 2));
  }
  EXPECT_THAT(ErrorOf([] { Read(Npy("<f4", "(0,)", "", "False", 4)); }), HasSubstr("version 4"));
}

TEST(Npy, ReadsEveryOrder) {
  EXPECT_THAT(Read(Npy("|u1", "(2, 3)", "abcdef", "True")).strides(), ElementsAre(1, 2));
  EXPECT_THAT(Read(Npy(">i2", "(1L,)", "\x01\x02")).values<int16_t>(), ElementsAre(0x102));
}

TEST(Npy, BoolsBecomeZeroOrOne) {
  EXPECT_THAT(Elements<uint8_t>(Read(Npy("|b1", "(2,)", "\0\x7f"s))), ElementsAre(0, 1));
}

TEST(Npy, AFileCutOffAnywhereIsRefused) {
  const std::string file = Npy("<i8", "()", RawBytes<int64_t>({7}));
  EXPECT_EQ(Read(file).rank(), 0);
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_NE(ErrorOf([&] { Read(file.substr(0, size)); }), "") << size;
}

TEST(Npy, ABadHeaderIsRefusedBeforeAnythingIsAllocated) {
  EXPECT_THAT(ErrorOf([] { Read(Npy("<c8", "(0,)", "")); }), HasSubstr("element type '<c8'"));
  EXPECT_THAT(ErrorOf([] { Read(Npy("<f4", "(x,)", "")); }), HasSubstr("malformed shape"));
  EXPECT_THAT(ErrorOf([] { Read(Npy("<f4", "(1099511627776,)", "")); }), HasSubstr("cut off"));
  EXPECT_NE(ErrorOf([] { Read(Npy("<f4", "(-1,)", "")); }), "");
}

TEST(Npy, WritesAViewInRowMajorOrderAfterAnAlignedHeader) {
  std::vector<int32_t> values = {1, 2, 3, 4};
  const std::string file =
      WriteNpy(OrThrow(Tensor::Wrap(values.data(), DType::kInt32, {2, 2}, {1, 2})));
  EXPECT_THAT(file, HasSubstr("{'descr': '<i4', 'fortran_order': False, 'shape': (2, 2), }"));
  EXPECT_THAT(file, EndsWith("\n" + RawBytes<int32_t>({1, 3, 2, 4})));
  EXPECT_EQ(file.size() % 64, 16);
}

TEST(Npy, WritesBFloat16AsFloat32) {
  uint16_t two = 0x4000;
  EXPECT_THAT(Read(WriteNpy(OrThrow(Tensor::Wrap(&two, DType::kBFloat16, {1})))).values<float>(),
              ElementsAre(2));
}

}  // namespace
}  // namespace sluice
