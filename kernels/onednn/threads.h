// Holds oneDNN to a Team, the same way under OpenMP and the pool. Include it from an
// onednn_library only.
//
//   OneDnnThreads threads(team);
//   dnnl::matmul matmul(dnnl::matmul::primitive_desc(OneDnnEngine(), a, b, c));
//   matmul.execute(threads.stream(), arguments);  // Returns when it is done.
//
// oneDNN divides a primitive's work when it creates it. So create and execute it under teams of
// the same width, and put that width in the key of any cache.

#pragma once

#include "absl/status/status.h"
#include "core/threading/team.h"
#include "oneapi/dnnl/dnnl.hpp"

namespace sluice {

// Fails, naming the file, if the loaded libdnnl has another threading runtime than this variant
// or is older than its headers. Both builds have one name, so the loader cannot tell them apart.
absl::Status CheckOneDnnLibrary();

const dnnl::engine& OneDnnEngine();

// Applies to the thread that makes it, until it is destroyed.
class OneDnnThreads {
 public:
  explicit OneDnnThreads(Team& team);
  OneDnnThreads(const OneDnnThreads&) = delete;
  OneDnnThreads& operator=(const OneDnnThreads&) = delete;
  ~OneDnnThreads();

  const dnnl::stream& stream() const { return stream_; }

  // Whether, under this object, any thread did what IEEE 754 calls an invalid operation. Taking
  // the maximum of a NaN is one, so this tells at no cost when oneDNN has replaced a NaN.
  bool SawInvalidOperation() const;

 private:
  Team& team_;
  const dnnl::stream& stream_;
  [[maybe_unused]] Team* outer_team_ = nullptr;
  int outer_width_ = 0;
};

}  // namespace sluice
