// Characters of UTF-8. What is not UTF-8 throws Error.

#pragma once

#include <utf8proc.h>

#include <array>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "core/error/error.h"

namespace sluice {

// Calls visit(code_point, its_bytes) for each character.
template <class Visit>
void ForEachCharacter(std::string_view text, const Visit& visit) {
  constexpr size_t kLongestQuoted = 40;
  for (std::string_view rest = text; !rest.empty();) {
    int32_t code_point = 0;
    const ptrdiff_t size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(rest.data()),
                                            std::ssize(rest), &code_point);
    if (size <= 0) {
      Invalid("the string '", absl::CHexEscape(text.substr(0, kLongestQuoted)),
              "' is not UTF-8, from its byte ", text.size() - rest.size());
    }
    visit(code_point, rest.substr(0, size));
    rest.remove_prefix(size);
  }
}

inline int64_t CountCharacters(std::string_view text) {
  int64_t count = 0;
  ForEachCharacter(text, [&](int32_t, std::string_view) { ++count; });
  return count;
}

inline void RequireUtf8(std::string_view text) { CountCharacters(text); }

enum class Case : uint8_t { kAsItIs, kLower, kUpper };

// A character for a character, as in a C locale, so the small sharp s stays.
inline std::string InCase(Case wanted, std::string_view text) {
  constexpr int32_t kSharpS = 0xDF;
  std::string changed;
  ForEachCharacter(text, [&](int32_t code_point, std::string_view) {
    if (wanted == Case::kLower) code_point = utf8proc_tolower(code_point);
    if (wanted == Case::kUpper && code_point != kSharpS) code_point = utf8proc_toupper(code_point);
    std::array<uint8_t, 4> bytes = {};
    changed.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
  });
  return changed;
}

}  // namespace sluice
