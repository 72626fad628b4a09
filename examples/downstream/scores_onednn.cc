#include "kernels/onednn/threads.h"
#include "scores.h"

namespace app {
namespace {

dnnl::memory Matrix(std::span<const float> values, int64_t rows) {
  const dnnl::memory::desc descriptor({rows, std::ssize(values) / rows},
                                      dnnl::memory::data_type::f32, dnnl::memory::format_tag::ab);
  return {descriptor, sluice::OneDnnEngine(), const_cast<float*>(values.data())};
}

}  // namespace

absl::Status ScoreWithOneDnn(const Problem& problem, sluice::Team& team) {
  if (absl::Status library = sluice::CheckOneDnnLibrary(); !library.ok()) return library;
  const dnnl::memory items = Matrix(problem.items, std::ssize(problem.scores));
  const dnnl::memory query = Matrix(problem.query, std::ssize(problem.query));
  const dnnl::memory scores = Matrix(problem.scores, std::ssize(problem.scores));

  const sluice::OneDnnThreads threads(team);
  const dnnl::matmul product(
      {sluice::OneDnnEngine(), items.get_desc(), query.get_desc(), scores.get_desc()});
  product.execute(threads.stream(),
                  {{DNNL_ARG_SRC, items}, {DNNL_ARG_WEIGHTS, query}, {DNNL_ARG_DST, scores}});
  return absl::OkStatus();
}

}  // namespace app
