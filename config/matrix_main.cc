#include "config/matrix_main.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"

namespace sluice {
namespace {

// A cell of several features has only the variables that end in a feature's name.
const char* Claim(const char* variable, const Feature& feature) {
  std::string suffix = absl::AsciiStrToUpper(feature.name);
  std::ranges::replace_if(suffix, [](char letter) { return !absl::ascii_isalnum(letter); }, '_');
  const char* claim = std::getenv(absl::StrCat(variable, "_", suffix).c_str());
  return claim != nullptr ? claim : std::getenv(variable);
}

absl::Status CheckCell(const Feature& feature) {
  const char* variant = Claim("SLUICE_CELL_VARIANT", feature);
  const char* state = Claim("SLUICE_CELL_SWITCH", feature);
  if (variant == nullptr || state == nullptr) {
    return absl::FailedPreconditionError(
        "SLUICE_CELL_VARIANT and SLUICE_CELL_SWITCH are unset: run one of this test's cells");
  }
  const absl::StatusOr<SwitchState> resolved = ResolveSwitch(feature);
  if (!resolved.ok()) return resolved.status();

  const std::string claimed = absl::StrCat(variant, ".", state);
  const std::string actual = absl::StrCat(feature.variant, resolved->enabled ? ".on" : ".off");
  if (claimed == actual) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the cell claims ", claimed, " but the test is in ", actual));
}

}  // namespace

int RunMatrixTests(const Feature& feature, int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (const absl::Status cell = CheckCell(feature); !cell.ok()) {
    std::cerr << cell.message() << '\n';
    return EXIT_FAILURE;
  }
  if (RUN_ALL_TESTS() != 0) return EXIT_FAILURE;
  if (testing::UnitTest::GetInstance()->successful_test_count() == 0 &&
      !GTEST_FLAG_GET(list_tests)) {
    std::cerr << "no test case ran in this cell: exclude the cell with `only`\n";
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

}  // namespace sluice
