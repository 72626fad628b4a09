// JSON output.

#pragma once

#include <iostream>
#include <nlohmann/json.hpp>
#include <string>

namespace sluice::cli {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null.
inline std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline void Print(const Json& json) { std::cout << Dump(json, 2) << '\n'; }

}  // namespace sluice::cli
