#include "kernels/stock/text/text.h"

#include "core/ops/text/text.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"
#include "kernels/stock/text/splitting.h"

namespace sluice {
namespace {

constexpr Cost kLookingUpAToken = {.cycles = 100};

Kernel MakeConcat(const ops::StringConcat& op, KernelBuilder& builder) {
  const Input front = builder.ReadContiguous(op.front);
  const Input back = builder.ReadContiguous(op.back);
  return [front, back, count = op.front.size()](const Call& call) {
    for (int64_t i = 0; i < count; ++i) {
      call.output<Text>()[i] = call.texts->Add(
          absl::StrCat(call.input<Text>(front)[i].view(), call.input<Text>(back)[i].view()));
    }
  };
}

Kernel MakeMatch(const ops::RegexFullMatch& op, KernelBuilder& builder) {
  const Input strings = builder.ReadContiguous(op.strings);
  return [strings, pattern = op.pattern, count = op.strings.size()](const Call& call) {
    for (int64_t i = 0; i < count; ++i) {
      const std::string_view text = call.input<Text>(strings)[i].view();
      RequireUtf8(text);
      call.output<bool>()[i] = re2::RE2::FullMatch(text, *pattern);
    }
  };
}

int64_t RowsOf(const ops::TfIdfVectorizer& op) {
  return op.tokens.rank() == 2 ? op.tokens.shape()[0] : 1;
}

Estimate EstimateVectorizer(const ops::TfIdfVectorizer& op) {
  const auto written = static_cast<double>(BytesOf(DType::kFloat32, op.outputs[0].shape));
  Cost work = kLookingUpAToken * static_cast<double>(op.tokens.size());
  work.bytes += written;
  return {.work = work};
}

Kernel MakeVectorizer(const ops::TfIdfVectorizer& op, KernelBuilder& builder) {
  const bool are_strings = op.tokens.dtype() == DType::kString;
  const Input input = builder.Read(
      op.tokens, Contiguous(are_strings ? DType::kString : DType::kInt64, op.tokens.shape()));
  const int64_t rows = RowsOf(op);
  const int64_t length = op.tokens.size() / rows;
  const Cost row_cost = builder.work() * (1 / static_cast<double>(rows));
  return [=, ngrams = op.ngrams](const Call& call) {
    call.team.ParallelFor(rows, row_cost, [&](int64_t begin, int64_t end) {
      std::vector<Ngrams::Token> tokens(length);
      const auto columns = static_cast<size_t>(ngrams->columns());
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t i = 0, at = row * length; i < length; ++i, ++at) {
          tokens[i] = are_strings ? ngrams->TokenOf(call.input<Text>(input)[at].view())
                                  : ngrams->TokenOf(call.input<int64_t>(input)[at]);
        }
        ngrams->Weigh(tokens, {call.output<float>() + row * columns, columns});
      }
    });
  };
}

std::vector<Tensor> Normalize(const ops::StringNormalizer& op, DynamicContext& /*context*/) {
  const auto& [stop_words, compared, result] = *op.rules;
  std::vector<std::string> kept;
  for (const std::string_view text : op.strings.values().strings()) {
    if (stop_words.empty() || !stop_words.contains(InCase(compared, text)))
      kept.push_back(InCase(result, text));
  }
  if (kept.empty()) kept.emplace_back();
  Shape shape = op.strings.shape();
  shape.back() = std::ssize(kept);
  return {NewStrings(std::move(shape), std::move(kept))};
}

}  // namespace

void OfferText(Backend& backend) {
  backend.Offer("concatenation of strings", MakeConcat);
  backend.Offer("RE2", MakeMatch);
  backend.Offer<ops::TfIdfVectorizer>(
      {.name = "trie of n-grams", .estimate = EstimateVectorizer, .make = MakeVectorizer});
  backend.Offer("normalizer", Normalize);
  backend.Offer("split of strings", ComputeSplit);
  backend.Offer("tokenizer", ComputeTokens);
}

}  // namespace sluice
