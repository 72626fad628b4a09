#include "core/session/tune.h"

#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/turns.h"
#include "core/formats/file.h"

namespace sluice::cli {
namespace {

void RefuseToOverwrite(const std::string& output, const std::string& read) {
  std::error_code absent;
  Require(!std::filesystem::equivalent(output, read, absent), "-o would overwrite '", read, "'");
}

}  // namespace

ExitStatus Tune(const Arguments& arguments) {
  const Session automatic = OrThrow(Session::Load(arguments.model, arguments.session));
  const Feeds feeds = ReadOrMakeUpInputs(automatic, arguments);
  RefuseToOverwrite(arguments.output, arguments.model);
  for (const std::string& input : arguments.inputs) {
    RefuseToOverwrite(arguments.output, input);
    RefuseToOverwrite(arguments.output, input.substr(input.find('=') + 1));
  }

  std::optional<Progress> progress;
  const Tuned tuned =
      sluice::Tune(arguments.model, arguments.session, feeds, arguments.seconds, [&](int round) {
        progress.emplace(absl::StrCat("timing round ", round), arguments.seconds).Continue();
      });
  progress.reset();
  InContext([&] { return absl::StrCat("cannot write '", arguments.output, "'"); },
            [&] { ReplaceFile(arguments.output, tuned.file()); });

  SessionOptions options = arguments.session;
  options.tuning = arguments.output;
  const auto [auto_ms, tuned_ms] = TimeInTurns(
      automatic, OrThrow(Session::Load(arguments.model, options)), feeds, arguments.seconds);
  if (arguments.json) {
    Print({{"times", tuned.measurements.size()}, {"auto_ms", auto_ms}, {"tuned_ms", tuned_ms}});
  } else {
    PrintTable({{"timed",
                 absl::StrCat(tuned.measurements.size(), " kernels, in ", tuned.rounds, " rounds")},
                {"by the built-in rates", absl::StrFormat("%.4g ms", auto_ms)},
                {"with --tuning " + arguments.output, absl::StrFormat("%.4g ms", tuned_ms)}},
               "ll");
  }
  return kSuccess;
}

}  // namespace sluice::cli
