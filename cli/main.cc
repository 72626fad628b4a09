// Parses the command line. Every option is declared here, once.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>
#include <map>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "config/feature.h"
#include "core/error/error.h"
#include "core/session/precision_names.h"
#include "core/threading/settings.h"

namespace sluice::cli {
namespace {

using Command = ExitStatus (*)(const Arguments&);

class Parser {
 public:
  Parser() {
    arguments_.session.warn = Complain;
    app_.require_subcommand(0, 1);
    AddSettings(Add("info", Info, "Say how this was built, and what it would do here"));
    AddSwitch(Add("ops", Ops, "List the ops, with their types and back ends"));

    CLI::App& run = AddModelCommand("run", Run, "Run a model once");
    run.add_option("-o,--output", arguments_.output, "Save the outputs by name")
        ->type_name("FILE.npz");
    run.remove_option(run.get_option("--dim"));

    AddModelCommand("explain", Explain, "Show which kernel runs each node, and why");

    CLI::App& bench = AddTimedCommand("bench", Bench, "Measure warm latency and throughput");
    AddCount(bench, "--callers", "Threads that call the session at once",
             [this](int count) { arguments_.callers = count; });
    bench.get_option("--dim")->description(
        "A symbolic size of the inputs that are made up; 1 otherwise. With NAME=FIRST:LAST, each "
        "run has the next size");

    AddTimedCommand("profile", Profile, "Show the time by op type and by node")
        .add_option("--trace", arguments_.trace, "Write a Chrome trace, which Perfetto opens")
        ->type_name("FILE");

    CLI::App& compare =
        AddTimedCommand("compare", Compare, "Compare results and times with oneDNN on and off");
    compare
        .add_option(
            "--tolerance", arguments_.tolerance,
            "The error allowed, as a share of the largest value; by the precision otherwise")
        ->check(CLI::NonNegativeNumber);
    compare.remove_option(compare.get_option("--onednn"));

    CLI::App& tune =
        AddTimedCommand("tune", Tune, "Time the kernels on this machine, for --tuning");
    tune.add_option("-o,--output", arguments_.output, "Where to save the times")
        ->required()
        ->type_name("FILE.json");
    tune.get_option("--seconds")
        ->description("How long to time each round of kernels; 2 otherwise");
    for (const char* name : {"--placement", "--tuning"}) tune.remove_option(tune.get_option(name));

    AddBudget(Add("calibrate", Calibrate, "Measure how much work is worth a second thread"));
  }

  ExitStatus ParseAndRun(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kSuccess : kBadInput;
    }
    if (app_.get_subcommands().empty()) {
      std::cerr << app_.help();
      return kBadInput;
    }
    OrThrow(ConfigureThreads(threads_));
    return commands_.at(app_.get_subcommands()[0])(arguments_);
  }

 private:
  CLI::App& Add(const std::string& name, Command command, const std::string& summary) {
    CLI::App* added = app_.add_subcommand(name, summary);
    added->add_flag("--json", arguments_.json, "Print JSON");
    commands_[added] = command;
    return *added;
  }

  CLI::App& AddModelCommand(const std::string& name, Command command, const std::string& summary) {
    CLI::App& added = Add(name, command, summary);
    added.add_option("model", arguments_.model, "An ONNX file")->required()->type_name("");
    AddList(added, "-i,--input", arguments_.inputs, "NAME=FILE",
            "An input from a .npy, .pb or .json file; or FILE.npz for several");
    AddList(added, "--dim", arguments_.dimensions, "NAME=N",
            "A symbolic size of the inputs that are made up; 1 otherwise");
    AddSettings(added);
    AddCount(added, "--inter-op", "The most branches that run side by side",
             [this](int count) { arguments_.session.inter_op = count; });
    const auto set_placement = [this](const std::string& text) {
      arguments_.session.placement = text == "auto" ? Placement::kAuto : Placement::kOneDnn;
    };
    added
        .add_option_function<std::string>("--placement", set_placement,
                                          "The fastest kernel, or oneDNN wherever it can")
        ->check(CLI::IsMember({"auto", "onednn"}))
        ->type_name("");
    const auto set_precision = [this](const std::string& text) {
      arguments_.session.precision = PrecisionNamed("--precision", text);
    };
    added
        .add_option_function<std::string>("--precision", set_precision,
                                          "What float32 may trade for speed; high otherwise")
        ->type_name("highest|high|bfloat16");
    added.add_option("--tuning", arguments_.session.tuning, "Place by the times from `tune`")
        ->type_name("FILE");
    AddList(added, "--stock-only", arguments_.session.stock_only, "NAME",
            "Bar oneDNN from an op type or a node");
    added.add_flag("--flush-denormals", arguments_.session.flush_denormals,
                   "Treat denormal numbers as zero");
    return added;
  }

  CLI::App& AddTimedCommand(const std::string& name, Command command, const std::string& summary) {
    CLI::App& added = AddModelCommand(name, command, summary);
    const auto set_seconds = [this](double seconds) {
      Require(seconds >= 0 && seconds <= 86400, "--seconds is ", seconds,
              ": expected a number from 0 to 86400");
      arguments_.seconds = seconds;
    };
    added.add_option_function<double>("--seconds", set_seconds, "How long to measure; 2 otherwise")
        ->type_name("S");
    return added;
  }

  void AddSettings(CLI::App& command) {
    AddBudget(command);
    AddSwitch(command);
  }

  void AddBudget(CLI::App& command) {
    AddCount(command, "--threads", "The thread budget",
             [this](int count) { threads_.budget = count; });
  }

  void AddSwitch(CLI::App& command) {
    const auto set = [this](const std::string& text) {
      arguments_.session.onednn = OrThrow(ParseSwitch("--onednn", text));
    };
    command.add_option_function<std::string>("--onednn", set, "Overrides ENABLE_ONEDNN_OPTS")
        ->type_name("on|off");
  }

  static void AddCount(CLI::App& command, const std::string& name, const std::string& help,
                       std::function<void(int)> set) {
    const auto parse = [name, set = std::move(set)](const std::string& text) {
      set(OrThrow(ParseThreadCount(name, text)));
    };
    command.add_option_function<std::string>(name, parse, help)->type_name("N");
  }

  // One value for each use of the option, so that the model's name may follow it.
  static void AddList(CLI::App& command, const std::string& name, std::vector<std::string>& values,
                      const std::string& type, const std::string& help) {
    const auto append = [&values](const std::string& value) { values.push_back(value); };
    command.add_option_function<std::string>(name, append, help)
        ->trigger_on_parse()
        ->type_name(type);
  }

  CLI::App app_{"Runs ONNX models on the CPU.", "sluice"};
  std::map<const CLI::App*, Command> commands_;
  Arguments arguments_;
  ThreadOptions threads_;
};

ExitStatus Main(int argc, char** argv) {
  // `bazel run` starts a program in its runfiles, but the user's paths are from where they typed.
  if (const char* typed_in = std::getenv("BUILD_WORKING_DIRECTORY")) {
    Require(chdir(typed_in) == 0, "cannot enter BUILD_WORKING_DIRECTORY, '", typed_in, "'");
  }
  const ExitStatus status = Parser().ParseAndRun(argc, argv);
  Require(std::cout.flush().good(), "cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace sluice::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): Catching() takes them all.
  const absl::StatusOr<sluice::cli::ExitStatus> status =
      sluice::Catching([&] { return sluice::cli::Main(argc, argv); });
  if (status.ok()) return *status;
  sluice::cli::Complain(status.status().message());
  return sluice::cli::kBadInput;
}
