#include "core/formats/onnx_reader.h"
#include "core/formats/testing.h"

namespace sluice {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Refusal(const std::string& proto) {
  return ErrorOf([&] { ParseOnnxTensor(proto); });
}

TEST(OnnxTensor, ReadsRawData) {
  const Tensor tensor =
      ParseOnnxTensor(TensorHeader(kOnnxInt64, {2, 1}) + RawData(RawBytes<int64_t>({-1, 5})));
  EXPECT_THAT(tensor.shape(), ElementsAre(2, 1));
  EXPECT_THAT(tensor.values<int64_t>(), ElementsAre(-1, 5));
  EXPECT_EQ(ParseOnnxTensor(TensorHeader(kOnnxFloat32, {0, 3})).size(), 0);
}

TEST(OnnxTensor, ReadsEachTypeFromItsOwnList) {
  const auto one = [](int type, const std::string& list) {
    return ParseOnnxTensor(TensorHeader(type, {1}) + list);
  };
  EXPECT_THAT(one(1, Field(4, RawBytes<float>({1.5}))).values<float>(), ElementsAre(1.5));
  EXPECT_THAT(one(11, Field(10, RawBytes<double>({2.5}))).values<double>(), ElementsAre(2.5));
  EXPECT_THAT(one(7, Field(7, -3)).values<int64_t>(), ElementsAre(-3));
  EXPECT_THAT(one(3, Field(5, -4)).values<int8_t>(), ElementsAre(-4));
  EXPECT_THAT(one(12, Field(11, 0xFFFFFFFF)).values<uint32_t>(), ElementsAre(0xFFFFFFFF));
  EXPECT_THAT(Elements<uint16_t>(one(10, Field(5, 0x3C00))), ElementsAre(0x3C00));
  EXPECT_THAT(Elements<uint8_t>(one(9, Field(5, 7))), ElementsAre(1));
}

TEST(OnnxTensor, GivesEachPackedElementAByte) {
  constexpr int kInt4 = 22;
  constexpr int kUint2 = 25;
  constexpr int kFloat6 = 27;
  const auto codes = [](int type, int64_t count, const std::string& data) {
    return Elements<uint8_t>(ParseOnnxTensor(TensorHeader(type, {count}) + data));
  };
  EXPECT_THAT(codes(kInt4, 3, RawData("\xF1\x78")), ElementsAre(1, 15, 8));
  EXPECT_THAT(codes(kInt4, 3, Field(5, 0xF1) + Field(5, 8)), ElementsAre(1, 15, 8));
  EXPECT_THAT(codes(kUint2, 5, RawData("\xE4\x02")), ElementsAre(0, 1, 2, 3, 2));
  EXPECT_THAT(codes(kFloat6, 3, RawData("\xC1\x0F\x02")), ElementsAre(1, 63, 32));
  EXPECT_THAT(codes(kFloat6, 2, Field(5, 1) + Field(5, 63)), ElementsAre(1, 63));

  EXPECT_THAT(Refusal(TensorHeader(kInt4, {3}) + RawData("abc")), HasSubstr("takes 2 bytes"));
  EXPECT_THAT(Refusal(TensorHeader(kUint2, {5}) + Field(5, 1)), HasSubstr("takes 2 bytes"));
  EXPECT_THAT(Refusal(TensorHeader(kFloat6, {1}) + Field(5, 64)), HasSubstr("more than 6 bits"));
}

TEST(OnnxTensor, DataMustMatchTheShape) {
  EXPECT_THAT(Refusal(TensorHeader(kOnnxFloat32, {int64_t{1} << 40}) + RawData("abcd")),
              HasSubstr("its data has 4"));
  EXPECT_THAT(Refusal(TensorHeader(kOnnxInt64, {2}) + Field(7, 1)), HasSubstr("takes 2 values"));
  EXPECT_NE(Refusal(TensorHeader(kOnnxFloat32, {-1})), "");
}

TEST(OnnxTensor, ATypeThatSluiceLacksIsNamed) {
  EXPECT_THAT(Refusal(TensorHeader(14, {0})), HasSubstr("element type complex64"));
  EXPECT_THAT(Refusal(TensorHeader(99, {0})), HasSubstr("element type number 99"));
}

}  // namespace
}  // namespace sluice
