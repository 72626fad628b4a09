#include "core/formats/file.h"

#include "core/formats/tensor_files.h"
#include "core/formats/testing.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(File, ReadsWithinItsSizeOnly) {
  const fs::path path = NewFolder() / "f";
  ReplaceFile(path, "abcdef");
  const InputFile file(path);
  EXPECT_EQ(file.Head(100), "abcdef");
  std::string part(3, ' ');
  file.Read(2, 3, part.data());
  EXPECT_EQ(part, "cde");
  EXPECT_THAT(ErrorOf([&] { file.Read(4, 3, part.data()); }), HasSubstr("cut off"));
}

TEST(File, OnlyARegularFileOpens) {
  const fs::path folder = NewFolder();
  EXPECT_TRUE(absl::IsNotFound(Catching([&] { InputFile(folder / "absent").size(); })));
  EXPECT_THAT(ErrorOf([&] { InputFile(folder).size(); }), HasSubstr("a directory"));
  EXPECT_THAT(ErrorOf([] { InputFile("/dev/zero").size(); }), HasSubstr("not a regular file"));
}

TEST(File, APathIsNotCutShortAtANul) {
  const fs::path folder = NewFolder();
  ReplaceFile(folder / "f", "kept");
  EXPECT_THAT(ErrorOf([&] { InputFile(folder / "f\0g"s).size(); }), HasSubstr("NUL"));
  EXPECT_THAT(ErrorOf([&] { ReplaceFile(folder / "f\0g"s, ""); }), HasSubstr("NUL"));
  EXPECT_EQ(InputFile(folder / "f").Head(9), "kept");
}

TEST(File, ReplacingKeepsTheSymlinkAndThePermissions) {
  const fs::path folder = NewFolder();
  ReplaceFile(folder / "target", "old");
  fs::permissions(folder / "target", fs::perms::owner_all);
  fs::create_symlink("target", folder / "link");
  ReplaceFile(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(InputFile(folder / "target").Head(9), "new");
  EXPECT_EQ(fs::status(folder / "target").permissions(), fs::perms::owner_all);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST(File, CommonMistakesAreNamed) {
  EXPECT_EQ(IdentifyMistakenFile(""), "empty");
  EXPECT_THAT(IdentifyMistakenFile("version https://git-lfs.github.com"), HasSubstr("Git LFS"));
  EXPECT_THAT(IdentifyMistakenFile("\xEF\xBB\xBF\n<HTML>"), HasSubstr("HTML"));
  EXPECT_THAT(IdentifyMistakenFile("PK\x03\x04 archive/data.pkl"), HasSubstr("PyTorch"));
  EXPECT_THAT(IdentifyMistakenFile("\x40\0\0\0\0\0\0\0{\"w\":"s), HasSubstr("safetensors"));
  EXPECT_THAT(IdentifyMistakenFile("\x14\0\0\0ORTM"s), HasSubstr("ORT format (use the .onnx"));
  EXPECT_EQ(IdentifyMistakenFile(Field(1, 10) + Field(2, "pytorch")), "");
}

TEST(File, ItsContentsDecideTheFormatOfTensors) {
  const fs::path path = NewFolder() / "x.npy";
  OrThrow(SaveTensors(path, {{"a", Tensor::Scalar(1.F)}, {"b", Tensor::Scalar(2.F)}}));
  EXPECT_EQ(OrThrow(LoadTensors(path))[1].first, "b");
  EXPECT_THAT(LoadTensor(path).status().message(), HasSubstr("holds 2 arrays"));
  ReplaceFile(path, TensorHeader(kOnnxFloat32, {1}) + RawData(RawBytes<float>({3})));
  EXPECT_THAT(Elements<float>(OrThrow(LoadTensor(path))), ElementsAre(3));
}

}  // namespace
}  // namespace sluice
