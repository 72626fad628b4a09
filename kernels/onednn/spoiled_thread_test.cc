#include <limits>
#include <thread>
#include <utility>

#include "gmock/gmock.h"
#include "kernels/onednn/threads.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

void MakePool(int64_t stride) {
  using Memory = dnnl::memory;
  SerialTeam alone;
  const OneDnnThreads threads(alone);
  const auto image = [](int64_t side) {
    return Memory::desc({1, 19, side, side}, Memory::data_type::f32, Memory::format_tag::nhwc);
  };
  const dnnl::pooling_forward pool({OneDnnEngine(), dnnl::prop_kind::forward_inference,
                                    dnnl::algorithm::pooling_max, image(3), image(1),
                                    Memory::dims(2, stride), Memory::dims(2, 2), Memory::dims(2, 0),
                                    Memory::dims(2, 0), Memory::dims(2, 0)});
}

TEST(OneDnn, StillRunsOnAThreadWhereItOnceFailed) {
  if (!OneDnnIsOn()) GTEST_SKIP();
  if (std::pair(DNNL_VERSION_MAJOR, DNNL_VERSION_MINOR) < std::pair(3, 13))
    GTEST_SKIP() << "the stride below does not make an older oneDNN fail";
  std::jthread([] {
    // Its code generator cannot encode this stride, and remembers the error.
    ASSERT_THROW(MakePool(std::numeric_limits<int32_t>::max()), dnnl::error);
    ASSERT_THROW(MakePool(3), dnnl::error) << "oneDNN no longer needs the second thread";

    TestGraph g;  // Of sizes that no other test has left in oneDNN's cache.
    g.Output(
        g.Op("Conv", {g.Input(Filled({1, 37, 5, 23}, 1)), g.Constant(Filled({41, 37, 1, 2}, 1))}));
    const Outcome outcome = g.Run({.placement = Placement::kOneDnn, .threads = 1});
    EXPECT_EQ(outcome.BackendOf("Conv"), "onednn");
    EXPECT_THAT(Values(outcome.outputs[0]), testing::Each(74));
  }).join();
}

}  // namespace
}  // namespace sluice
