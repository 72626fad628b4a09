#include "core/formats/npz.h"

#include "absl/strings/escaping.h"
#include "core/formats/testing.h"

namespace sluice {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

// np.savez_compressed(file, x=np.arange(64, dtype="i4") % 5)
std::string Compressed() {
  constexpr std::string_view kHex =
      "504b03042d000000080000002100cdf99eb4ffffffffffffffff05001400782e6e707901001000800100000000"
      "000055000000000000009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a06e9369a2aea3a09e965f54529498"
      "179f5f94920a12774bcc294e058a17672416a402f91a66263a9a3a0ab50ae4032e062060046226206606621606"
      "0818296200504b01022d032d000000080000002100cdf99eb45500000080010000050000000000000000000000"
      "800100000000782e6e7079504b05060000000001000100330000008c0000000000";
  std::string archive;
  EXPECT_TRUE(absl::HexStringToBytes(kHex, &archive));
  return archive;
}

std::vector<int32_t> Values() {
  std::vector<int32_t> values(64);
  for (int i = 0; i < 64; ++i) values[i] = i % 5;
  return values;
}

std::string Stored() { return WriteNpz({{"x", OrThrow(Tensor::FromValues({64}, Values()))}}); }

TEST(Npz, ReadsCompressedAndStoredArrays) {
  for (const std::string& archive : {Compressed(), Stored()}) {
    const NamedTensors tensors = ReadNpz(archive);
    ASSERT_THAT(tensors, ElementsAre(Key("x")));
    EXPECT_EQ(Elements<int32_t>(tensors[0].second), Values());
  }
}

TEST(Npz, AFlippedBitInTheDataFailsTheChecksum) {
  for (const std::string& intact : {Compressed(), Stored()}) {
    constexpr size_t kLocalHeader = 30;  // Its last two numbers are the sizes of what follows it.
    const size_t data = kLocalHeader + intact[kLocalHeader - 4] + intact[kLocalHeader - 2];
    for (size_t bit = 8 * data; bit < 8 * intact.rfind("PK\x01\x02"); ++bit) {
      std::string archive = intact;
      archive[bit / 8] ^= static_cast<char>(1 << bit % 8);
      const absl::StatusOr<NamedTensors> read = Catching([&] { return ReadNpz(archive); });
      if (read.ok()) {  // Deflate leaves some bits unused.
        ASSERT_EQ(Elements<int32_t>(read->at(0).second), Values()) << "bit " << bit;
      } else {
        ASSERT_THAT(read.status().message(), HasSubstr("checksum")) << "bit " << bit;
      }
    }
  }
}

TEST(Npz, AnArchiveThatIsCutOffIsRefused) {
  EXPECT_THAT(ErrorOf([] { ReadNpz(Stored().substr(0, 200)); }), HasSubstr("cut off"));
}

TEST(Npz, KeepsTheLastTensorOfAName) {
  const NamedTensors tensors =
      ReadNpz(WriteNpz({{"a", Tensor::Scalar(1.F)}, {"a", Tensor::Scalar(2.F)}}));
  ASSERT_EQ(tensors.size(), 1);
  EXPECT_THAT(Elements<float>(tensors[0].second), ElementsAre(2));
  EXPECT_TRUE(ReadNpz(WriteNpz({})).empty());
}

TEST(Npz, ANameIsKeptWholeOrRefused) {
  for (const std::string& name : {"a/b é\n"s, "x.npy"s, std::string(65'531, 'n')})
    EXPECT_THAT(ReadNpz(WriteNpz({{name, Tensor()}})), ElementsAre(Key(name)));
  EXPECT_THAT(ErrorOf([] { WriteNpz({{"y\0z"s, Tensor()}}); }), HasSubstr(R"('y\x00z' has a NUL)"));
  EXPECT_THAT(ErrorOf([] { WriteNpz({{std::string(65'532, 'n'), Tensor()}}); }),
              HasSubstr("too long"));
}

}  // namespace
}  // namespace sluice
