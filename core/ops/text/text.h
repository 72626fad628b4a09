// The ops that read text, and their parameters. A build can leave them out, with their libraries.

#pragma once

#include <re2/re2.h>

#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/ops/registry.h"
#include "core/ops/text/ngrams.h"
#include "core/ops/text/unicode.h"

namespace sluice {
namespace ops {

using Pattern = std::shared_ptr<const re2::RE2>;

// The operands have one shape.
struct StringConcat {
  Outputs outputs;
  Operand front;
  Operand back;
};

struct RegexFullMatch {
  Outputs outputs;
  Operand strings;
  Pattern pattern;
};

struct TfIdfVectorizer {
  Outputs outputs;
  Operand tokens;  // Strings or integers, with a document in each row.
  std::shared_ptr<const Ngrams> ngrams;
};

struct StringSplit {
  Operand strings;
  std::string_view delimiter;  // If empty, any run of white space.
  int64_t most_splits = 0;
};

struct StringNormalizer {
  struct Rules {
    std::unordered_set<std::string> stop_words;
    Case compared = Case::kAsItIs;  // The stop words are in this case.
    Case result = Case::kAsItIs;
  };

  Operand strings;
  std::shared_ptr<const Rules> rules;
};

struct Tokenizer {
  // With no pattern of either kind, each character is a token.
  struct Rules {
    Pattern token;
    std::vector<Pattern> separators;  // Each cuts what the one before it left.
    int64_t least_characters = 1;
    bool marks_ends = false;
    std::string padding;
  };

  Operand strings;
  std::shared_ptr<const Rules> rules;
};

}  // namespace ops

void DefineTextOps(OpRegistry& ops);

}  // namespace sluice
