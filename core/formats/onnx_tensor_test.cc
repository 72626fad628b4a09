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
