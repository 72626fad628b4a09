// What a model's file says of itself.

#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace sluice {

struct ModelMetadata {
  std::string producer;
  std::string domain;
  std::string description;
  std::string graph_name;
  std::string graph_description;
  int64_t version = 0;
  std::map<std::string, std::string> properties;  // The author's own, such as a list of labels.
};

}  // namespace sluice
