#include "kernels/onednn/convolution.h"

#include <algorithm>

#include "kernels/onednn/packed_weights.h"
#include "kernels/onednn/window.h"

namespace sluice {

Convolution::Convolution(const ops::Conv& conv)
    : source_(conv.image),
      weights_(conv.weights),
      epilogue_(conv.epilogue),
      window_(conv.window),
      groups_(conv.groups),
      image_(conv.image.shape()),
      result_(conv.outputs[0].shape),
      flops_(conv.flops) {}

Convolution::Convolution(const ops::MatMul& product)
    : is_dense_(true),
      source_(product.a),
      weights_(product.b),
      epilogue_(product.epilogue),
      flops_(product.flops) {
  const int64_t rows = Product(product.sizes.batch) * product.sizes.m;
  window_ = {{{.input = rows, .output = rows}}};
  image_ = {1, product.sizes.k, rows};
  result_ = {1, product.sizes.n, rows};
}

bool Convolution::is_common() const {
  return image_[1] >= 8 && std::ranges::all_of(window_.axes, [&](const WindowAxis& axis) {
           return axis.kernel == 1 || (axis.dilation == 1 && window_.axes.size() > 1);
         });
}

std::string_view Convolution::WhyNot() const {
  if (is_dense_ && weights_.rank() != 2) return "the right operand is not one matrix";
  for (const std::string_view why : {WhyNotSizes({source_, weights_}), WhyNotWindow(window_),
                                     WhyNotPacked(weights_), WhyNotEpilogue(epilogue_)}) {
    if (!why.empty()) return why;
  }
  return "";
}

Load Convolution::LoadOf(DType dtype, int64_t computed_depth) const {
  constexpr int64_t kLanes = 16;
  const int64_t columns = filters() / groups_;
  const double padding = is_depthwise()
                             ? 1
                             : static_cast<double>(RoundUp(columns, kLanes) * computed_depth) /
                                   static_cast<double>(columns * depth());
  return {.flops = flops_ * padding,
          .elements = static_cast<double>(Product(result_)),
          .weight_bytes = static_cast<double>(weights_.size() * SizeOf(dtype)) * padding,
          .data_bytes = StreamedBytes(image_, dtype) + StreamedBytes(result_, dtype)};
}

Input Convolution::ReadSource(DType dtype, KernelBuilder& builder) const {
  if (is_dense_) return builder.Read(source_, Contiguous(dtype, source_.shape()));
  builder.Produce(ChannelsLast(builder.output().dtype, result_));
  return builder.Read(source_, ChannelsLast(dtype, image_));
}

Layout Convolution::ViewOfWeights(const KernelBuilder& builder) const {
  const Layout stored = builder.layout(weights_);
  if (!is_dense_) return WithoutLoneGroup(InGroups(stored, groups_));
  return {stored.dtype, {filters(), depth(), 1}, {stored.strides[1], stored.strides[0], 1}};
}

Descriptors Convolution::DescriptorsFor(DType source, DType weights, bool has_bias,
                                        const KernelBuilder& builder, int64_t parts) const {
  Shape image = image_;
  image[1] *= parts;
  Shape filter = ViewOfWeights(builder).shape;
  filter[groups_ > 1 ? 2 : 1] *= parts;
  return {DescriptorOf(ChannelsLast(source, image)), AnyLayout(weights, filter),
          has_bias ? DescriptorOf(Contiguous(DType::kFloat32, {filters()})) : Descriptor(),
          DescriptorOf(ChannelsLast(builder.output().dtype, result_))};
}

DescribeProduct Convolution::Describer() const {
  return [w = OneDnnWindow(window_)](const Descriptors& d) {
    return dnnl::convolution_forward::primitive_desc(
        OneDnnEngine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
        d.source, d.weights, d.bias, d.target, w.strides, w.gaps, w.pads_before, w.pads_after,
        d.attributes, /*allow_empty=*/true);
  };
}

Layout WithoutLoneGroup(Layout weights) {
  if (weights.shape[0] == 1) {
    weights.shape.erase(weights.shape.begin());
    weights.strides.erase(weights.strides.begin());
  }
  return weights;
}

}  // namespace sluice
