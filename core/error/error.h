// How code below the public API refuses bad input.
//
// Shape rules and kernels are mostly checks, many of them inside parallel loops, so they throw.
// Catching() turns that into a status at the boundary; no exception reaches a user.
//
//   Require(axis < rank, "axis ", axis, " is out of range for rank ", rank);

#pragma once

#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace sluice {

class Error : public std::exception {
 public:
  Error(absl::StatusCode code, std::string message) : code_(code), message_(std::move(message)) {}

  absl::StatusCode code() const { return code_; }
  absl::Status status() const { return {code_, message_}; }
  const char* what() const noexcept override { return message_.c_str(); }

  void AddContext(std::string_view context) { message_ = absl::StrCat(context, ": ", message_); }

 private:
  absl::StatusCode code_;
  std::string message_;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(absl::StatusCode code, const Parts&... parts) {
  throw Error(code, absl::StrCat(parts...));
}

// The input is wrong.
template <class... Parts>
[[noreturn]] void Invalid(const Parts&... parts) {
  Fail(absl::StatusCode::kInvalidArgument, parts...);
}

inline constexpr std::string_view kUnsupportedPrefix = "unsupported: ";

// The input is right, but beyond what Sluice implements.
template <class... Parts>
[[noreturn]] void Unsupported(const Parts&... parts) {
  Fail(absl::StatusCode::kUnimplemented, kUnsupportedPrefix, parts...);
}

template <class... Parts>
void Require(bool condition, const Parts&... parts) {
  if (!condition) Invalid(parts...);
}

inline void OrThrow(const absl::Status& status) {
  if (!status.ok()) Fail(status.code(), status.message());
}

template <class T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

// Calls `body`; if it fails, puts context() before the message.
template <class Context, class Body>
auto InContext(const Context& context, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.AddContext(context());
    throw;
  }
}

// Calls `body` and returns a Status, or a StatusOr of what it returns.
template <class Body, class Result = std::invoke_result_t<Body>>
std::conditional_t<std::is_void_v<Result>, absl::Status, absl::StatusOr<Result>> Catching(
    const Body& body) {
  try {
    if constexpr (std::is_void_v<Result>) {
      body();
      return absl::OkStatus();
    } else {
      return body();
    }
  } catch (const Error& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& exception) {
    return absl::InternalError(exception.what());
  }
}

}  // namespace sluice
