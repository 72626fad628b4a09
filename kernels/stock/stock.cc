#include "kernels/stock/stock.h"

#include "kernels/stock/attention/attention.h"
#include "kernels/stock/blocks/blocks.h"
#include "kernels/stock/control_flow/control_flow.h"
#include "kernels/stock/convolution/convolution.h"
#include "kernels/stock/detection/detection.h"
#include "kernels/stock/determinant/determinant.h"
#include "kernels/stock/elementwise/elementwise.h"
#include "kernels/stock/fourier/fourier.h"
#include "kernels/stock/indexing/indexing.h"
#include "kernels/stock/matmul/matmul.h"
#include "kernels/stock/normalization/normalization.h"
#include "kernels/stock/pooling/pooling.h"
#include "kernels/stock/quantized/quantized.h"
#include "kernels/stock/random/random.h"
#include "kernels/stock/rates.h"
#include "kernels/stock/recurrent/recurrent.h"
#include "kernels/stock/reduction/reduction.h"
#include "kernels/stock/sampling/sampling.h"
#include "kernels/stock/selection/selection.h"
#include "kernels/stock/sequences/sequences.h"
#include "kernels/stock/strings/strings.h"

namespace sluice {

const Backend& StockBackend() {
  static const Backend* const stock = [] {
    auto* backend = new Backend("stock", "stock");
    backend->SetRates(StockRates);
    OfferAttention(*backend);
    OfferBlocks(*backend);
    OfferControlFlow(*backend);
    OfferConvolutions(*backend);
    OfferDetection(*backend);
    OfferDeterminant(*backend);
    OfferElementwise(*backend);
    OfferFourier(*backend);
    OfferIndexing(*backend);
    OfferMatMul(*backend);
    OfferNormalizations(*backend);
    OfferPools(*backend);
    OfferQuantized(*backend);
    OfferRandom(*backend);
    OfferRecurrent(*backend);
    OfferReductions(*backend);
    OfferSampling(*backend);
    OfferSelections(*backend);
    OfferSequences(*backend);
    OfferStrings(*backend);
    return backend;
  }();
  return *stock;
}

}  // namespace sluice
