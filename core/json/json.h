// JSON as the front ends write it.

#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace sluice {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8 become U+FFFD, and numbers that are not finite become null.
inline std::string Dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sluice
