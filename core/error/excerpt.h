// A user's text in a message.

#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace sluice {

// The start of `text`, in quotes. It ends between two characters of UTF-8.
inline std::string Excerpt(std::string_view text) {
  constexpr size_t kLongest = 40;
  const auto continues = [](char byte) { return (byte & 0xC0) == 0x80; };
  size_t size = std::min(text.size(), kLongest);
  while (size > 0 && size < text.size() && continues(text[size])) --size;
  return absl::StrCat("'", absl::Utf8SafeCHexEscape(text.substr(0, size)),
                      size < text.size() ? "...'" : "'");
}

}  // namespace sluice
