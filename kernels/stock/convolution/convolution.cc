#include "kernels/stock/convolution/convolution.h"

#include "kernels/stock/convolution/methods.h"

namespace sluice {

EpilogueInputs ProduceImage(const ops::Conv& conv, KernelBuilder& builder) {
  builder.Produce(ChannelsLast(builder.output().dtype, conv.outputs[0].shape));
  return ReadEpilogue(conv.epilogue, builder);
}

Estimate EstimateConv(const ops::Conv& conv, Load own, DType dtype) {
  const Shape& result = conv.outputs[0].shape;
  own.data_bytes = StreamedBytes(conv.image.shape(), dtype) + StreamedBytes(result, dtype);
  return {.work = CostOfActivation(conv.epilogue, result), .load = own};
}

void OfferConvolutions(Backend& backend) {
  const CandidateTraits widens = {.widens = true};
  const CandidateTraits in_pairs = {.widens = true, .writes_narrow = true, .needs_reuse = true};
  backend.Offer<ops::Conv>({.name = "direct convolution",
                            .estimate = EstimateDirect,
                            .make = MakeDirect,
                            .traits = widens});
  backend.Offer<ops::Conv>({.name = "bfloat16 convolution",
                            .estimate = EstimateDirectInBFloat16,
                            .make = MakeDirectInBFloat16,
                            .traits = in_pairs});
  backend.Offer<ops::Conv>({.name = "Winograd convolution",
                            .estimate = EstimateWinograd,
                            .make = MakeWinograd,
                            .traits = {.widens = true, .needs_reuse = true}});
  backend.Offer<ops::Conv>({.name = "depthwise convolution",
                            .estimate = EstimateDepthwise,
                            .make = MakeDepthwise,
                            .traits = {.widens = true, .writes_narrow = true}});
  backend.Offer<ops::Conv>({.name = "convolution in narrow groups",
                            .estimate = EstimateNarrowGroups,
                            .make = MakeDepthwise,
                            .traits = {.widens = true, .writes_narrow = true}});
  backend.Offer<ops::DepthwiseBlock>(
      {.name = "depthwise block by lines",
       .estimate = std::bind_front(EstimateDepthwiseBlock, DType::kFloat32),
       .make = std::bind_front(MakeDepthwiseBlock, DType::kFloat32),
       .traits = widens});
  backend.Offer<ops::DepthwiseBlock>(
      {.name = "bfloat16 depthwise block",
       .estimate = std::bind_front(EstimateDepthwiseBlock, DType::kBFloat16),
       .make = std::bind_front(MakeDepthwiseBlock, DType::kBFloat16),
       .traits = in_pairs});
  backend.Offer<ops::ConvTranspose>({.name = "transposed convolution",
                                     .estimate = EstimateTransposed,
                                     .make = MakeTransposed,
                                     .traits = widens});
  backend.Offer("sum of patches", MakeCol2Im, widens);
}

}  // namespace sluice
