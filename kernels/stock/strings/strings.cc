#include "kernels/stock/strings/strings.h"

#include <cmath>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/error/excerpt.h"
#include "core/ops/standard/strings.h"
#include "core/tensor/boxed.h"

namespace sluice {
namespace {

constexpr TypeList<int64_t, uint64_t, double> kWidestTypes;

// With ONNX Runtime's eight digits.
template <class T>
std::string Format(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number > 0 ? "INF" : "-INF";
    return absl::StrFormat("%.8g", number);
  } else {
    return absl::StrCat(number);
  }
}

// An integer is also taken from "100.5" or "1e3".
template <class T>
T Parse(std::string_view text) {
  if constexpr (std::is_integral_v<T>) {
    if (T whole = 0; absl::SimpleAtoi(text, &whole)) return whole;
  }
  double number = 0;
  if (!absl::SimpleAtod(text, &number)) Invalid("the string ", Excerpt(text), " is not a number");
  using Limits = std::numeric_limits<T>;
  const bool fits =
      number >= static_cast<double>(Limits::min()) && number < static_cast<double>(Limits::max());
  if (std::is_integral_v<T> && !fits)
    Invalid("the number ", Excerpt(text), " is outside the range of ", DTypeOf<T>());
  return static_cast<T>(number);
}

Kernel MakeCast(const ops::CastStrings& op, KernelBuilder& builder) {
  const Input source = builder.ReadContiguous(op.source);
  const int64_t count = op.source.size();
  if (op.source.dtype() == DType::kString) {
    return Visit(kWidestTypes, op.outputs[0].dtype, [&]<class T>(T) -> Kernel {
      return [=](const Call& call) {
        for (int64_t i = 0; i < count; ++i)
          call.output<T>()[i] = Parse<T>(call.input<Text>(source)[i].view());
      };
    });
  }
  return Visit(kWidestTypes, op.source.dtype(), [&]<class T>(T) -> Kernel {
    return [=](const Call& call) {
      for (int64_t i = 0; i < count; ++i)
        call.output<Text>()[i] = call.texts->Add(Format(call.input<T>(source)[i]));
    };
  });
}

Kernel MakeEqual(const ops::EqualStrings& op, KernelBuilder& builder) {
  const Input a = builder.ReadContiguous(op.a);
  const Input b = builder.ReadContiguous(op.b);
  return [a, b, count = op.a.size()](const Call& call) {
    for (int64_t i = 0; i < count; ++i)
      call.output<bool>()[i] = call.input<Text>(a)[i].view() == call.input<Text>(b)[i].view();
  };
}

}  // namespace

void OfferStrings(Backend& backend) {
  backend.Offer("cast of strings", MakeCast);
  backend.Offer("comparison of strings", MakeEqual);
}

}  // namespace sluice
