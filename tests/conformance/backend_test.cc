// The backend tests that the onnx package ships, read from where it is installed.

#include <fnmatch.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "core/formats/tensor_files.h"
#include "core/tensor/storage.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// Those of ONNX's own runner, which allows bfloat16 two units in the last place.
constexpr double kRelative = 1e-3;
constexpr double kRelativeBFloat16 = 1.0 / 64;
constexpr double kAbsolute = 1e-7;

fs::path DataRoot() {
  std::string path;
  std::getline(std::ifstream("../sluice_python/onnx_test_data_path.txt"), path);
  return path;
}

std::vector<std::string> UnsupportedPatterns(std::string_view suite) {
  std::vector<std::string> patterns;
  std::ifstream file("tests/conformance/unsupported.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(absl::StrCat(suite, "/")))
      patterns.push_back(line.substr(suite.size() + 1));
  }
  return patterns;
}

// Returns the first wrong value, if any. Throws Error.
std::string RunCase(const fs::path& folder, int& onednn_steps) {
  const Session session = OrThrow(Session::Load(folder / "model.onnx", Forced()));
  const RunOptions counting = {.observer = [&](const NodeEvent& event) {
    onednn_steps += event.node.backend == "onednn" ? 1 : 0;
  }};
  for (const fs::path& data : fs::directory_iterator(folder)) {
    if (!fs::is_directory(data)) continue;
    Feeds feeds;
    for (const TensorSpec& input : session.inputs()) {
      feeds.emplace(input.name,
                    OrThrow(LoadTensor(data / absl::StrCat("input_", feeds.size(), ".pb"))));
    }
    const std::vector<Tensor> outputs = OrThrow(session.Run(feeds, counting));
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor expected = OrThrow(LoadTensor(data / absl::StrCat("output_", i, ".pb")));
      const std::string difference = Difference(
          expected, outputs[i],
          expected.dtype() == DType::kBFloat16 ? kRelativeBFloat16 : kRelative, kAbsolute);
      if (!difference.empty()) return absl::StrCat("output ", i, ": ", difference);
    }
  }
  return "";
}

// Returns how many passed.
int RunSuite(std::string_view suite) {
  ForceParallelLoops(2);
  std::map<std::string, int> excuses;
  for (const std::string& pattern : UnsupportedPatterns(suite)) excuses[pattern] = 0;
  int passed = 0;
  int onednn_steps = 0;
  for (const fs::path& folder : fs::directory_iterator(DataRoot() / suite)) {
    const std::string name = folder.filename();
    // These expect the very numbers that NumPy once drew, which the standard does not specify.
    if (name.starts_with("test_bernoulli") && name.ends_with("_expanded")) continue;
    const absl::StatusOr<std::string> wrong =
        Catching([&] { return RunCase(folder, onednn_steps); });
    const auto excuse = std::ranges::find_if(excuses, [&](const auto& entry) {
      return fnmatch(entry.first.c_str(), name.c_str(), 0) == 0;
    });
    if (absl::IsUnimplemented(wrong.status()) && excuse != excuses.end()) {
      ++excuse->second;
    } else if (wrong.ok() && wrong->empty()) {
      ++passed;
    } else {
      ADD_FAILURE() << name << ": " << (wrong.ok() ? *wrong : wrong.status().message());
    }
  }
  for (const auto& [pattern, uses] : excuses)
    EXPECT_GT(uses, 0) << pattern << " is no longer unsupported";
  EXPECT_EQ(onednn_steps > 0, OneDnnIsOn());
  std::cout << passed << " passed in " << suite << '\n';
  return passed;
}

TEST(Backend, Node) { EXPECT_GE(RunSuite("node"), 1450); }
TEST(Backend, PyTorchConverted) { EXPECT_EQ(RunSuite("pytorch-converted"), 82); }
TEST(Backend, PyTorchOperator) { EXPECT_EQ(RunSuite("pytorch-operator"), 35); }

TEST(Backend, LightModels) {
  OrThrow(ConfigureThreads({}));
  int models = 0;
  for (const fs::path& path : fs::directory_iterator(DataRoot() / "light")) {
    if (path.extension() != ".onnx") continue;
    const Session session = OrThrow(Session::Load(path, Forced()));
    const Tensor image = NewTensor(DType::kFloat32, {1, 3, 224, 224});
    for (int64_t i = 0; i < image.size(); ++i)
      image.data<float>()[i] = static_cast<float>(i) / static_cast<float>(image.size());
    const Tensor expected =
        OrThrow(LoadTensor(path.parent_path() / (path.stem().string() + "_output_0.pb")));
    EXPECT_EQ(Difference(expected, OrThrow(session.Run({{session.inputs()[0].name, image}}))[0],
                         kRelative, kAbsolute),
              "")
        << path.stem();
    ++models;
  }
  EXPECT_EQ(models, 9);
}

}  // namespace
}  // namespace sluice
