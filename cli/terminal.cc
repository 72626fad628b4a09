#include "cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace sluice::cli {
namespace {

size_t CountCharacters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    result += absl::ascii_iscntrl(byte) ? absl::StrFormat("\\x%02x", byte) : std::string(1, byte);
  }
  return result;
}

void Complain(std::string_view message) { std::cerr << "sluice: " << Printable(message) << '\n'; }

void PrintTable(const Table& rows, std::string_view alignment) {
  // One very long name should not push every row across the screen.
  constexpr size_t kWidest = 48;
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::clamp(CountCharacters(Printable(row[i])), widths[i], kWidest);
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      const std::string padding(widths[i] - std::min(widths[i], CountCharacters(cell)), ' ');
      line += alignment[i] == 'l' ? cell + padding : padding + cell;
      line += "  ";
    }
    std::cout << absl::StripTrailingAsciiWhitespace(line) << '\n';
  }
}

Progress::Progress(std::string_view activity, double seconds)
    : activity_(activity), seconds_(seconds), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_percent_ >= 0) std::cerr << "\r\x1b[K";
}

bool Progress::Continue() {
  const double elapsed =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (elapsed >= seconds_) return false;
  if (const int percent = static_cast<int>(100 * elapsed / seconds_);
      on_terminal_ && percent != shown_percent_) {
    shown_percent_ = percent;
    std::cerr << absl::StrFormat("\r%s %d%%", activity_, percent);
  }
  return true;
}

}  // namespace sluice::cli
