// Text for people. Names come from users' files, so control characters in them are escaped.

#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::cli {

std::string Printable(std::string_view text);

// To standard error, after "sluice: ".
void Complain(std::string_view message);

using Table = std::vector<std::vector<std::string>>;

// `alignment` has an 'l' or an 'r' for each column.
void PrintTable(const Table& rows, std::string_view alignment);

// A line on standard error that counts up to a deadline, if that is a terminal.
class Progress {
 public:
  Progress(std::string_view activity, double seconds);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Updates the line, and returns whether time remains.
  bool Continue();

 private:
  std::string activity_;
  double seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool on_terminal_;
  int shown_percent_ = -1;
};

}  // namespace sluice::cli
