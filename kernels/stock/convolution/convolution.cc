#include "kernels/stock/convolution/convolution.h"

#include "core/backend/costs.h"
#include "kernels/stock/convolution/methods.h"

namespace sluice {

EpilogueInputs ProduceImage(const ops::Conv& conv, KernelBuilder& builder) {
  builder.Produce(ChannelsLast(builder.output().dtype, conv.outputs[0].shape));
  return ReadEpilogue(conv.epilogue, builder);
}

Cost CostOfImages(const ops::Conv& conv) {
  return CostOfStreaming(conv.image.type()) + CostOfStreaming(conv.outputs[0]);
}

void OfferConvolutions(Backend& backend) {
  const CandidateTraits widens = {.widens = true};
  const auto estimate_direct = [](const ops::Conv& conv) -> Estimate {
    return {CostOfDirect(conv) + CostOfImages(conv)};
  };
  backend.Offer<ops::Conv>({.name = "direct convolution",
                            .estimate = estimate_direct,
                            .make = MakeDirect,
                            .traits = widens});
  backend.Offer<ops::Conv>({.name = "Winograd convolution",
                            .estimate = EstimateWinograd,
                            .make = MakeWinograd,
                            .traits = {.widens = true, .needs_reuse = true}});
  backend.Offer<ops::Conv>({.name = "depthwise convolution",
                            .estimate = EstimateDepthwise,
                            .make = MakeDepthwise,
                            .traits = widens});
  backend.Offer<ops::DepthwiseBlock>({.name = "depthwise block by lines",
                                      .estimate = EstimateDepthwiseBlock,
                                      .make = MakeDepthwiseBlock,
                                      .traits = widens});
  backend.Offer<ops::ConvTranspose>({.name = "transposed convolution",
                                     .estimate = EstimateTransposed,
                                     .make = MakeTransposed,
                                     .traits = widens});
  backend.Offer("sum of patches", MakeCol2Im, widens);
}

}  // namespace sluice
