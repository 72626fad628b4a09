#include "examples/train/options.h"

#include <getopt.h>

#include <array>
#include <cstdlib>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "config/feature.h"

namespace train {
namespace {

constexpr std::array<option, 9> kOptions = {{{"help", no_argument},
                                             {"epochs", required_argument},
                                             {"batch", required_argument},
                                             {"rate", required_argument},
                                             {"threads", required_argument},
                                             {"host-pool", required_argument},
                                             {"onednn", required_argument},
                                             {"placement", required_argument}}};

absl::Status Set(Options& options, std::string_view name, std::string_view text) {
  const auto expect = [&](bool valid, const auto&... what) {
    if (valid) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat("--", name, " is '", text, "': expected ", what...));
  };
  const auto count = [&](int& into, int most) {
    return expect(absl::SimpleAtoi(text, &into) && into >= 1 && into <= most,
                  "a whole number from 1 to ", most);
  };
  if (name == "epochs") return count(options.epochs, 1'000'000);
  if (name == "batch") return count(options.batch, 1'000'000);
  if (name == "threads") return count(options.threads.emplace(), 1024);
  if (name == "host-pool") return count(options.host_threads.emplace(), 1024);
  if (name == "rate")
    return expect(absl::SimpleAtof(text, &options.rate) && options.rate > 0, "a positive number");
  if (name == "placement") {
    if (text == "onednn") options.kernels.placement = sluice::Placement::kOneDnn;
    return expect(text == "auto" || text == "onednn", "auto or onednn");
  }
  ABSL_ASSIGN_OR_RETURN(options.kernels.onednn, sluice::ParseSwitch("--onednn", text));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Options> ParseOptions(int argc, char** argv) {
  Options options;
  int index = 0;
  for (int code; (code = getopt_long(argc, argv, "", kOptions.data(), &index)) != -1;) {
    if (code == '?') return absl::InvalidArgumentError("--help lists the options");
    if (kOptions[index].has_arg == no_argument) return Options{.help = true};
    ABSL_RETURN_IF_ERROR(Set(options, kOptions[index].name, optarg));
  }
  if (optind + 1 != argc)
    return absl::InvalidArgumentError("expected one folder, with MNIST's files; see --help");

  // `bazel run` starts a program in its runfiles, but the user's path is from where they typed.
  if (const char* typed_in = std::getenv("BUILD_WORKING_DIRECTORY")) options.folder = typed_in;
  options.folder /= argv[optind];
  return options;
}

}  // namespace train
