#include "kernels/onednn/register.h"

#include "kernels/onednn/kernels.h"
#include "kernels/onednn/threads.h"

namespace sluice {

void AddOneDnnKernels(Registry& registry) {
  OrThrow(CheckOneDnnLibrary());
  registry.AddOneDnn("Conv", OneDnnConv());
  registry.AddOneDnn("ConvTranspose", OneDnnConvTranspose());
  registry.AddOneDnn("MatMul", OneDnnMatMul());
  registry.AddOneDnn("LayerNormalization", OneDnnLayerNorm());
  for (const char* op : {"MaxPool", "AveragePool"}) registry.AddOneDnn(op, OneDnnPool());
  for (const char* op : {"Softmax", "LogSoftmax"}) registry.AddOneDnn(op, OneDnnSoftmax());
  for (const char* op : {"Relu", "Sigmoid", "Tanh", "Gelu"})
    registry.AddOneDnn(op, OneDnnActivation());
}

}  // namespace sluice
