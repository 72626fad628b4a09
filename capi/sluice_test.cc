#include "capi/sluice.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <fstream>
#include <iterator>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <vector>

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr const char* kDigits = "examples/digits/digits.onnx";
constexpr std::array<int64_t, 4> kImageShape = {1, 1, 8, 8};

std::pair<int, std::string> Take(SluiceError* error) {
  if (error == nullptr) return {0, ""};
  std::pair<int, std::string> taken = {SluiceErrorCode(error), SluiceErrorMessage(error)};
  SluiceErrorFree(error);
  return taken;
}

auto Succeeds() { return Pair(0, ""); }
auto IsInvalid(const std::string& text) { return Pair(kSluiceInvalidArgument, HasSubstr(text)); }

std::vector<float> ValuesOf(const SluiceTensor* probabilities) {
  const auto* values = static_cast<const float*>(SluiceTensorData(probabilities));
  return {values, values + 10};
}

class SessionTest : public testing::Test {
 protected:
  void SetUp() override {
    for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<float>(i % 5) / 4;
    ASSERT_THAT(Take(SluiceSessionLoad(kDigits, nullptr, &session)), Succeeds());
    ASSERT_THAT(Wrap(pixels.data(), nullptr), Succeeds());
  }

  void TearDown() override {
    SluiceTensorFree(output);
    SluiceTensorFree(image);
    SluiceSessionFree(session);
  }

  std::pair<int, std::string> Wrap(const float* data, const int64_t* strides) {
    SluiceTensorFree(image);
    return Take(SluiceTensorWrap(data, kSluiceFloat32, 4, kImageShape.data(), strides, &image));
  }

  std::pair<int, std::string> Run(const char* name = "image", const char* option = nullptr) {
    SluiceTensorFree(output);
    const std::array<const char*, 2> options = {option, nullptr};
    return Take(SluiceSessionRun(session, options.data(), 1, &name, &image, 1, &output));
  }

  std::array<float, 64> pixels = {};
  SluiceSession* session = nullptr;
  SluiceTensor* image = nullptr;
  SluiceTensor* output = nullptr;
};

TEST_F(SessionTest, WritesIntoABufferButNotIntoAnInput) {
  ASSERT_THAT(Run(), Succeeds());
  std::vector<float> written(10);
  const std::array<int64_t, 2> shape = {1, 10};
  SluiceTensor* buffer = nullptr;
  ASSERT_THAT(Take(SluiceTensorWrapBuffer(written.data(), kSluiceFloat32, 2, shape.data(), nullptr,
                                          &buffer)),
              Succeeds());
  const char* name = "image";
  SluiceTensor* result = buffer;
  EXPECT_THAT(Take(SluiceSessionRunInto(session, nullptr, 1, &name, &image, 1, &buffer, &result)),
              Succeeds());
  EXPECT_EQ(written, ValuesOf(output));
  EXPECT_EQ(result, nullptr);
  EXPECT_THAT(Take(SluiceSessionRunInto(session, nullptr, 1, &name, &image, 1, &image, &result)),
              IsInvalid("'probabilities' is read-only"));
  SluiceTensorFree(buffer);
}

TEST_F(SessionTest, DescribesTheModel) {
  ASSERT_EQ(SluiceSessionInputCount(session), 1);
  ASSERT_EQ(SluiceSessionOutputCount(session), 1);
  const SluiceSpec* input = SluiceSessionInput(session, 0);
  EXPECT_STREQ(SluiceSpecName(input), "image");
  EXPECT_EQ(SluiceSpecType(input), kSluiceFloat32);
  EXPECT_THAT(std::span(SluiceSpecShape(input), SluiceSpecRank(input)), ElementsAre(-1, 1, 8, 8));
  EXPECT_STREQ(SluiceSpecName(SluiceSessionOutput(session, 0)), "probabilities");
  EXPECT_EQ(SluiceSessionInput(session, 1), nullptr);
  EXPECT_EQ(SluiceSessionOutput(session, 1), nullptr);
}

TEST_F(SessionTest, OutputsOutliveIt) {
  ASSERT_THAT(Run(), Succeeds());
  SluiceSessionFree(std::exchange(session, nullptr));
  EXPECT_EQ(SluiceTensorType(output), kSluiceFloat32);
  EXPECT_THAT(std::span(SluiceTensorShape(output), SluiceTensorRank(output)), ElementsAre(1, 10));
  const std::vector<float> values = ValuesOf(output);
  EXPECT_NEAR(std::reduce(values.begin(), values.end()), 1, 1e-5);
}

TEST_F(SessionTest, FollowsStrides) {
  ASSERT_THAT(Run(), Succeeds());
  const std::vector<float> expected = ValuesOf(output);
  const std::vector<float> reversed(pixels.rbegin(), pixels.rend());
  const std::array<int64_t, 4> strides = {0, 0, -8, -1};
  ASSERT_THAT(Wrap(&reversed.back(), strides.data()), Succeeds());
  ASSERT_THAT(Run(), Succeeds());
  EXPECT_THAT(ValuesOf(output), testing::Pointwise(testing::FloatNear(1e-5), expected));
}

TEST_F(SessionTest, SurvivesBadRuns) {
  EXPECT_THAT(Run("picture"), IsInvalid("no input named 'picture'"));
  EXPECT_THAT(Run(nullptr), IsInvalid("an input's name is NULL"));
  EXPECT_THAT(Run("image", "timeout_ms=-1"), IsInvalid("timeout_ms is '-1'"));
  EXPECT_EQ(Run("image", "timeout_ms=0").first, kSluiceDeadlineExceeded);
  EXPECT_EQ(output, nullptr);

  const std::array<const char*, 2> names = {"image", "image"};
  const std::array<SluiceTensor*, 2> inputs = {image, image};
  EXPECT_THAT(Take(SluiceSessionRun(session, nullptr, 2, names.data(), inputs.data(), 1, &output)),
              IsInvalid("fed twice"));
  EXPECT_THAT(Take(SluiceSessionRun(session, nullptr, 1, names.data(), nullptr, 1, &output)),
              IsInvalid("inputs is NULL"));
  EXPECT_THAT(Take(SluiceSessionRun(session, nullptr, 1, names.data(), &image, 0, nullptr)),
              IsInvalid("output_count is 0: expected 1"));
  EXPECT_THAT(Take(SluiceSessionRun(nullptr, nullptr, 1, names.data(), &image, 1, &output)),
              IsInvalid("session is NULL"));
  EXPECT_THAT(Run("image", "timeout_ms=2000000000"), Succeeds());
}

TEST_F(SessionTest, LoadsFromMemory) {
  ASSERT_THAT(Run(), Succeeds());
  const std::vector<float> expected = ValuesOf(output);
  std::ifstream file(kDigits, std::ios::binary);
  const std::string model(std::istreambuf_iterator<char>(file), {});
  const auto load = [&](const void* bytes, size_t size) {
    SluiceSessionFree(session);
    return Take(SluiceSessionLoadFromMemory(bytes, size, nullptr, &session));
  };
  EXPECT_THAT(load(nullptr, 1), IsInvalid("model is NULL"));
  EXPECT_EQ(load(model.data(), model.size() / 2).first, kSluiceInvalidArgument);
  ASSERT_THAT(load(model.data(), model.size()), Succeeds());
  ASSERT_THAT(Run(), Succeeds());
  EXPECT_EQ(ValuesOf(output), expected);
}

// tests/java compares both texts with the command's.
TEST_F(SessionTest, ExplainsARun) {
  char* json = nullptr;
  const auto explain = [&](const char* name, const char* option) {
    SluiceTextFree(json);
    const std::array<const char*, 2> options = {option, nullptr};
    return Take(SluiceSessionExplain(session, options.data(), 1, &name, &image, &json));
  };
  ASSERT_THAT(explain("image", nullptr), Succeeds());
  EXPECT_THAT(json, HasSubstr(R"("op": "Conv")"));
  EXPECT_THAT(explain("picture", nullptr), IsInvalid("no input named 'picture'"));
  EXPECT_EQ(explain("image", "timeout_ms=0").first, kSluiceDeadlineExceeded);
  EXPECT_EQ(json, nullptr);
}

TEST(InfoTest, FollowsTheSwitch) {
  char* json = nullptr;
  const auto info = [&](const char* option) {
    SluiceTextFree(json);
    const std::array<const char*, 2> options = {option, nullptr};
    return Take(SluiceInfo(options.data(), &json));
  };
  ASSERT_THAT(info("onednn=off"), Succeeds());
  EXPECT_THAT(json, HasSubstr(R"("enabled": false)"));
  ASSERT_THAT(info("onednn=on"), Succeeds());
  const bool built = std::string(SluiceVariant()) != "no_onednn";
  EXPECT_THAT(json, HasSubstr(built ? R"("enabled": true)" : R"("built": false)"));
  EXPECT_THAT(info("threads=1"), IsInvalid("no option 'threads': expected onednn"));
  EXPECT_EQ(json, nullptr);
  EXPECT_THAT(Take(SluiceInfo(nullptr, nullptr)), IsInvalid("json is NULL"));
}

TEST_F(SessionTest, HoldsTheThreadSettings) {
  const std::array<const char*, 4> options = {"budget=1", "spin_us=0", "parallel_threshold_ns=9"};
  EXPECT_EQ(Take(SluiceConfigureThreads(options.data())).first, kSluiceFailedPrecondition);
  SluiceSessionFree(std::exchange(session, nullptr));
  EXPECT_THAT(Take(SluiceConfigureThreads(options.data())), Succeeds());
  EXPECT_THAT(Take(SluiceConfigureThreads(nullptr)), Succeeds());
}

std::pair<int, std::string> Load(const char* path, std::vector<const char*> options = {}) {
  options.push_back(nullptr);
  SluiceSession* session = nullptr;
  SluiceError* error = SluiceSessionLoad(path, options.data(), &session);
  EXPECT_EQ(session == nullptr, error != nullptr);
  SluiceSessionFree(session);
  return Take(error);
}

TEST(LoadTest, TakesEveryOption) {
  EXPECT_THAT(Load(kDigits, {"onednn=off", "placement=onednn", "stock_only=Conv", "stock_only=Gemm",
                             "threads=1", "inter_op=1", "flush_denormals=on", "cache_bytes=0",
                             "precision=bfloat16"}),
              Succeeds());
}

TEST(LoadTest, NamesWhatIsWrong) {
  EXPECT_THAT(Load("absent.onnx"), Pair(kSluiceNotFound, HasSubstr("absent.onnx")));
  EXPECT_THAT(Load(nullptr), IsInvalid("path is NULL"));
  EXPECT_THAT(Load(kDigits, {"threads"}), IsInvalid("expected name=value"));
  EXPECT_THAT(Load(kDigits, {"thread=2"}), IsInvalid("no option 'thread': expected onednn, "));
  EXPECT_THAT(Load(kDigits, {"threads=two"}), IsInvalid("threads is 'two'"));
  EXPECT_THAT(Load(kDigits, {"threads=0"}), IsInvalid("threads is "));
  EXPECT_THAT(Load(kDigits, {"onednn=maybe"}), IsInvalid("onednn is 'maybe'"));
  EXPECT_THAT(Load(kDigits, {"placement=best"}), IsInvalid("expected auto or onednn"));
  EXPECT_THAT(Load(kDigits, {"precision=low"}), IsInvalid("expected highest, high or bfloat16"));
  EXPECT_THAT(Load(kDigits, {"tuning=absent.json"}),
              Pair(kSluiceNotFound, HasSubstr("absent.json")));
}

TEST(TensorTest, KeepsEachType) {
  const int64_t scalar = 0;
  for (int type = 0; type <= 29; ++type) {
    if (type == kSluiceString) continue;
    SluiceTensor* tensor = nullptr;
    const auto result = Take(SluiceTensorWrap(&scalar, type, 0, nullptr, nullptr, &tensor));
    // ONNX's undefined type, complex numbers, and one past its last.
    if (type == 0 || type == 14 || type == 15 || type == 29) {
      EXPECT_THAT(result, IsInvalid("no element type"));
      continue;
    }
    ASSERT_THAT(result, Succeeds());
    EXPECT_EQ(SluiceTensorType(tensor), type);
    EXPECT_EQ(SluiceTensorData(tensor), &scalar);
    SluiceTensorFree(tensor);
  }
}

using OwnedTensor = std::unique_ptr<SluiceTensor, void (*)(SluiceTensor*)>;

template <class Make, class... Arguments>
OwnedTensor Made(Make make, Arguments... arguments) {
  SluiceTensor* tensor = nullptr;
  EXPECT_THAT(Take(make(arguments..., &tensor)), Succeeds());
  return {tensor, SluiceTensorFree};
}

TEST(TensorTest, AllocatesItsOwnMemory) {
  const int64_t count = 3;
  void* data = nullptr;
  const OwnedTensor tensor = Made(SluiceTensorAllocate, kSluiceInt16, 1, &count, &data);
  EXPECT_NE(data, nullptr);
  EXPECT_EQ(SluiceTensorData(tensor.get()), data);
  SluiceTensor* refused = nullptr;
  EXPECT_THAT(Take(SluiceTensorAllocate(kSluiceString, 1, &count, &data, &refused)),
              IsInvalid("cannot be made from plain memory"));
  EXPECT_EQ(data, nullptr);
}

TEST(TensorTest, HoldsStringsInAMapInASequence) {
  const int64_t count = 2;
  const std::array<const char*, 2> texts = {"a\0b", ""};
  const std::array<size_t, 2> lengths = {3, 0};
  const std::array<float, 2> scores = {0.25, 0.75};
  OwnedTensor map = Made(
      SluiceTensorMap, Made(SluiceTensorFromStrings, texts.data(), lengths.data(), 1, &count).get(),
      Made(SluiceTensorWrap, scores.data(), kSluiceFloat32, 1, &count, nullptr).get());
  const std::array<SluiceTensor*, 1> items = {map.get()};
  const OwnedTensor sequence = Made(SluiceTensorSequence, 1, items.data());
  map.reset();

  EXPECT_EQ(SluiceTensorType(sequence.get()), kSluiceSequence);
  EXPECT_EQ(SluiceTensorData(sequence.get()), nullptr);
  ASSERT_EQ(SluiceTensorItemCount(sequence.get()), 1);
  map = Made(SluiceTensorItem, sequence.get(), 0);
  const OwnedTensor keys = Made(SluiceTensorItem, map.get(), 0);
  size_t length = 0;
  const char* first = SluiceTensorString(keys.get(), 0, &length);
  EXPECT_THAT(std::span(first, length + 1), ElementsAre('a', 0, 'b', 0));
  EXPECT_STREQ(SluiceTensorString(keys.get(), 1, nullptr), "");
  EXPECT_EQ(SluiceTensorString(keys.get(), 2, nullptr), nullptr);
  const OwnedTensor values = Made(SluiceTensorItem, map.get(), 1);
  EXPECT_EQ(static_cast<const float*>(SluiceTensorData(values.get()))[1], 0.75);

  SluiceTensor* refused = nullptr;
  EXPECT_THAT(Take(SluiceTensorItem(map.get(), 2, &refused)), IsInvalid("there are 2 items"));
  EXPECT_THAT(Take(SluiceTensorMap(values.get(), keys.get(), &refused)), IsInvalid("are float32"));
  EXPECT_THAT(Take(SluiceTensorWrap(&count, kSluiceString, 0, nullptr, nullptr, &refused)),
              IsInvalid("cannot be made from plain memory"));
}

TEST(TensorTest, NamesWhatIsWrong) {
  const int64_t one = 1;
  SluiceTensor* tensor = nullptr;
  const auto wrap = [&](const void* data, int rank, const int64_t* shape) {
    return Take(SluiceTensorWrap(data, kSluiceInt64, rank, shape, nullptr, &tensor));
  };
  EXPECT_THAT(wrap(&one, -1, &one), IsInvalid("rank is -1"));
  EXPECT_THAT(wrap(&one, 1000, &one), IsInvalid("rank is 1000"));
  EXPECT_THAT(wrap(&one, 1, nullptr), IsInvalid("shape is NULL"));
  EXPECT_THAT(wrap(nullptr, 1, &one), IsInvalid("data pointer is null"));
}

}  // namespace
