// Times eager operations for elementwise.py, which describes the protocol.

#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/timing.h"
#include "core/eager/eager.h"
#include "core/error/error.h"
#include "core/threading/threads.h"

namespace sluice::cli {
namespace {

using nlohmann::json;

Tensor Pattern(int64_t size, int64_t period) {
  Tensor memory = OrThrow(Tensor::Allocate(DType::kFloat32, {size}));
  float* values = memory.data<float>();
  for (int64_t i = 0; i < size; ++i) values[i] = static_cast<float>(i % period + 1) / 64;
  return memory;
}

// The CPU time of every thread but this one.
double OtherThreadsMs() {
  const auto read = [](clockid_t clock) {
    timespec time = {};
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  return Milliseconds(read(CLOCK_PROCESS_CPUTIME_ID) - read(CLOCK_THREAD_CPUTIME_ID));
}

json Time(const json& request, const std::array<Tensor, 2>& memories) {
  std::vector<Tensor> operands;
  for (const json& operand : request["operands"]) {
    operands.push_back(OrThrow(Tensor::Wrap(memories.at(operands.size()).data(), DType::kFloat32,
                                            operand[0], operand[1])));
  }
  const std::string op = request["op"];
  const eager::Output output = {.contiguous = request["contiguous"]};
  eager::Axes over;
  if (!request["axis"].is_null()) over.axes = {request["axis"].get<int64_t>()};
  const auto call = [&] {
    if (op == "Copy") return OrThrow(eager::Copy(operands[0], output));
    if (op == "Sum") return OrThrow(eager::Sum(operands[0], over));
    if (operands.size() == 1) return OrThrow(eager::Apply(op, {operands.data()}));
    return OrThrow(eager::Apply(op, {operands.data(), &operands[1]}));
  };

  const float mean = OrThrow(eager::Mean(call())).values<float>()[0];
  std::vector<double> samples;
  const Clock::time_point start = Clock::now();
  const double others_before = OtherThreadsMs();
  while (samples.empty() || Milliseconds(Clock::now() - start) < request["ms"])
    samples.push_back(TimeMs(call));
  const bool helped = OtherThreadsMs() - others_before > Milliseconds(Clock::now() - start) / 4;
  return {{"us", 1000 * Quantile(samples, 0.5)}, {"mean", mean}, {"helped", helped}};
}

}  // namespace
}  // namespace sluice::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only its driver runs it.
int main(int /*argc*/, char** argv) {
  using namespace sluice::cli;
  sluice::OrThrow(sluice::ConfigureThreads({.budget = std::stoi(argv[1])}));
  const std::array memories = {Pattern(std::stoll(argv[2]), 251),
                               Pattern(std::stoll(argv[2]), 241)};
  std::cout << "ready" << '\n';
  for (std::string line; std::getline(std::cin, line);)
    std::cout << Time(json::parse(line), memories) << '\n';
}
