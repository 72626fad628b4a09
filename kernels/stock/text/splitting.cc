#include "kernels/stock/text/splitting.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

using Pieces = std::vector<std::string_view>;
using Rules = ops::Tokenizer::Rules;

constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";
constexpr std::string_view kStartOfText = "\x02";
constexpr std::string_view kEndOfText = "\x03";

Tensor Padded(const std::vector<Pieces>& rows, Shape shape, std::string_view padding) {
  size_t width = 0;
  for (const Pieces& row : rows) width = std::max(width, row.size());
  shape.push_back(static_cast<int64_t>(width));
  const Tensor elements = NewTensor(DType::kString, std::move(shape));
  TextPool pool;
  const Text filler = pool.Add(std::string(padding));
  Text* next = elements.data<Text>();
  for (const Pieces& row : rows) {
    for (const std::string_view piece : row) *next++ = pool.Add(std::string(piece));
    next = std::fill_n(next, width - row.size(), filler);
  }
  return Owned(elements);
}

Pieces SplitAtSpaces(std::string_view text, int64_t most_splits) {
  Pieces pieces;
  for (text = absl::StripAsciiWhitespace(text); !text.empty();) {
    const size_t end =
        std::ssize(pieces) < most_splits ? text.find_first_of(kWhiteSpace) : text.size();
    text = absl::StripLeadingAsciiWhitespace(
        text.substr(pieces.emplace_back(text.substr(0, end)).size()));
  }
  return pieces;
}

Pieces SplitAt(std::string_view delimiter, std::string_view text, int64_t most_splits) {
  const auto limit = static_cast<int>(std::min<int64_t>(most_splits, std::ssize(text)));
  return absl::StrSplit(text, absl::MaxSplits(absl::ByString(delimiter), limit));
}

// Finds the first match from `start`, which may be past the end.
bool Find(const re2::RE2& pattern, std::string_view text, size_t start, std::string_view& match) {
  return start <= text.size() &&
         pattern.Match(text, start, text.size(), re2::RE2::UNANCHORED, &match, 1);
}

size_t OffsetIn(std::string_view text, std::string_view part) { return part.data() - text.data(); }

size_t AfterCharacter(std::string_view text, size_t start) {
  const auto continues = [&](size_t at) { return at < text.size() && (text[at] & 0xC0) == 0x80; };
  while (continues(start + 1)) ++start;
  return start + 1;
}

Pieces Matches(const Rules& rules, std::string_view text) {
  Pieces tokens;
  std::string_view match;
  for (size_t start = 0; Find(*rules.token, text, start, match);) {
    const bool is_token = CountCharacters(match) >= rules.least_characters;
    if (is_token) tokens.push_back(match);
    start = OffsetIn(text, match);
    if (std::cmp_less(text.size() - start, rules.least_characters)) break;
    start = is_token ? start + match.size() : AfterCharacter(text, start);
  }
  return tokens;
}

void Separate(const re2::RE2& separator, std::string_view text, int64_t least, Pieces& tokens) {
  const auto keep = [&](std::string_view token) {
    if (CountCharacters(token) >= least) tokens.push_back(token);
  };
  size_t start = 0;
  for (std::string_view match; Find(separator, text, start, match);) {
    const size_t end = OffsetIn(text, match);
    keep(text.substr(start, end - start));
    start = match.empty() ? AfterCharacter(text, end) : end + match.size();
  }
  if (start < text.size()) keep(text.substr(start));
}

Pieces TokensOf(const Rules& rules, std::string_view text) {
  Pieces tokens;
  if (!rules.token && rules.separators.empty()) {
    ForEachCharacter(text, [&](int32_t, std::string_view bytes) { tokens.push_back(bytes); });
    return tokens;
  }
  if (text.empty()) return {};
  if (rules.token) return Matches(rules, text);
  tokens = {text};
  for (const ops::Pattern& separator : rules.separators) {
    for (const std::string_view piece : std::exchange(tokens, {}))
      Separate(*separator, piece, rules.least_characters, tokens);
  }
  return tokens;
}

// Has `split` cut each string.
template <class Split>
std::vector<Pieces> SplitEach(Operand strings, const Split& split) {
  std::vector<Pieces> rows;
  int64_t bytes = 0;
  for (const std::string_view text : strings.values().strings()) {
    RequireUtf8(text);
    bytes += std::ssize(rows.emplace_back(split(text))) * int64_t{sizeof(std::string_view)};
    CheckAllocation(bytes);
  }
  return rows;
}

}  // namespace

std::vector<Tensor> ComputeSplit(const ops::StringSplit& op, DynamicContext& /*context*/) {
  const std::vector<Pieces> rows = SplitEach(op.strings, [&](std::string_view text) {
    return op.delimiter.empty() ? SplitAtSpaces(text, op.most_splits)
                                : SplitAt(op.delimiter, text, op.most_splits);
  });
  const Tensor counts = NewTensor(DType::kInt64, op.strings.shape());
  std::ranges::transform(rows, counts.data<int64_t>(), std::ranges::ssize);
  return {Padded(rows, op.strings.shape(), ""), counts};
}

std::vector<Tensor> ComputeTokens(const ops::Tokenizer& op, DynamicContext& /*context*/) {
  if (op.strings.size() == 0) {  // ONNX Runtime adds no axis then.
    Shape shape = op.strings.shape();
    shape.back() = 0;
    return {NewStrings(std::move(shape), {})};
  }
  std::vector<Pieces> rows =
      SplitEach(op.strings, [&](std::string_view text) { return TokensOf(*op.rules, text); });
  if (op.rules->marks_ends && !std::ranges::all_of(rows, &Pieces::empty)) {
    for (Pieces& row : rows) {
      row.insert(row.begin(), kStartOfText);
      row.push_back(kEndOfText);
    }
  }
  return {Padded(rows, op.strings.shape(), op.rules->padding)};
}

}  // namespace sluice
