#include "core/weights/weight_store.h"

#include <algorithm>

#include "core/tensor/storage.h"
#include "gmock/gmock.h"

namespace sluice {
namespace {

constexpr int64_t kCount = 1 << 14;

Tensor Sevens() {
  Tensor weight = NewTensor(DType::kFloat32, {kCount});
  std::ranges::fill(weight.values<float>(), 7.0F);
  return weight;
}

Packing Copying(std::string format, int64_t count = kCount) {
  return {std::move(format), 4 * count,
          [count](const Tensor& from, std::byte* to, Team&) {
            std::copy_n(from.data<std::byte>(), 4 * count, to);
          },
          [count](const std::byte* from, const Tensor& to, Team&) {
            std::copy_n(from, 4 * count, to.data<std::byte>());
          }};
}

class WeightStoreTest : public testing::Test {
 protected:
  // A page reads as zeros once it has been given back.
  bool IsReadable() const { return weight_.data<float>()[kCount / 4] == 7; }

  float PackedValue(const Tensor& weight, const Packing& packing) {
    return reinterpret_cast<const float*>(store_.Packed(weight, packing, team_).get())[kCount / 4];
  }

  Tensor FirstHalf() const { return ViewOf(weight_, {Contiguous(DType::kFloat32, {kCount / 2})}); }

  Tensor weight_ = Sevens();
  WeightStore store_;
  SerialTeam team_;
};

TEST_F(WeightStoreTest, AFormStandsInForItsWeightHoweverManyHandlesThereAre) {
  const std::vector<Tensor> handles(3, weight_);
  store_.Adopt(weight_);
  EXPECT_EQ(PackedValue(weight_, Copying("first")), 7);
  EXPECT_FALSE(IsReadable());
  EXPECT_EQ(PackedValue(weight_, Copying("second")), 7);
  EXPECT_FALSE(IsReadable());

  store_.KeepReadable(FirstHalf());
  EXPECT_TRUE(IsReadable());
  EXPECT_EQ(PackedValue(weight_, Copying("third")), 7);
  EXPECT_TRUE(IsReadable());
}

TEST_F(WeightStoreTest, LeavesAloneWhatItDoesNotOwn) {
  EXPECT_EQ(PackedValue(weight_, Copying("form")), 7);
  EXPECT_TRUE(IsReadable());
  EXPECT_FALSE(store_.Owns(weight_));
  EXPECT_EQ(store_.packed_bytes(), 0);
}

TEST_F(WeightStoreTest, OnlyAFormOfAllOfAWeightThatCanBeUnpackedStandsIn) {
  store_.Adopt(weight_);
  EXPECT_EQ(PackedValue(FirstHalf(), Copying("half", kCount / 2)), 7);
  Packing one_way = Copying("one way");
  one_way.unpack = nullptr;
  EXPECT_EQ(PackedValue(weight_, one_way), 7);
  EXPECT_TRUE(IsReadable());
}

TEST_F(WeightStoreTest, APartOfAWeightThatWasGivenBackCanStillBePacked) {
  store_.Adopt(weight_);
  store_.Packed(weight_, Copying("whole"), team_);
  EXPECT_EQ(PackedValue(FirstHalf(), Copying("half", kCount / 2)), 7);
  EXPECT_EQ(store_.packed_bytes(), 4 * kCount) << "no kernel holds the part's form";
}

TEST_F(WeightStoreTest, MakesEachFormOnceAndTrimsAllButThoseInUse) {
  store_.Adopt(weight_);
  for (const char* format : {"a", "b", "c", "a", "b"})
    store_.Packed(weight_, Copying(format), team_);
  EXPECT_EQ(store_.forms_made(), 3);

  const std::shared_ptr<const std::byte> held = store_.Packed(weight_, Copying("a"), team_);
  store_.Trim();
  EXPECT_EQ(store_.packed_bytes(), 2 * 4 * kCount) << "the one held, and the one that stands in";
  EXPECT_EQ(store_.Packed(weight_, Copying("a"), team_), held);
}

TEST_F(WeightStoreTest, KeepsAndOwnsTheFirstOfWhatIsDerived) {
  store_.Adopt(weight_);
  const std::array sources = {weight_};
  EXPECT_FALSE(store_.FindDerived("doubled", sources));
  const Tensor first = store_.AddDerived("doubled", sources, Sevens());
  EXPECT_EQ(store_.AddDerived("doubled", sources, Sevens()).data(), first.data());
  EXPECT_EQ(store_.FindDerived("doubled", sources).value().data(), first.data());
  EXPECT_TRUE(store_.Owns(first));
  EXPECT_FALSE(store_.FindDerived("halved", sources));
  EXPECT_FALSE(store_.FindDerived("doubled", std::array{FirstHalf()}));
}

}  // namespace
}  // namespace sluice
