#include "swish.h"

#include "config/onednn.h"
#include "core/session/session.h"
#include "gmock/gmock.h"

namespace app {
namespace {

TEST(Swish, RunsOnOneDnnWhenTheSwitchIsOnAndTheTensorIsLarge) {
  const auto session = sluice::Session::Load("swish.onnx", {.custom_ops = {SwishOp()}});
  ASSERT_TRUE(session.ok()) << session.status();
  const bool on = sluice::ResolveSwitch(sluice::OneDnnFeature())->enabled;
  for (const int64_t count : {3, 100'000}) {
    const sluice::Feeds feeds = {
        {"x", sluice::Tensor::FromValues({count}, std::vector(count, 0.5F)).value()}};
    const sluice::Tensor y = session->Run(feeds).value()[0];
    EXPECT_THAT(std::vector(y.data<float>(), y.data<float>() + count),
                testing::Each(testing::FloatNear(0.3655293F, 1e-6F)));
    EXPECT_EQ(session->Explain(feeds).value()[0].backend, on && count > 3 ? "onednn" : "stock");
  }
}

}  // namespace
}  // namespace app
