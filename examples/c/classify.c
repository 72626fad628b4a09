// Reads a handwritten digit with the C API.
//
// usage: classify digits.onnx

#include <sluice.h>
#include <stdio.h>
#include <stdlib.h>

// clang-format off
static const float kImage[8][8] = {
    {0, 0, .3F,   1, .8F, .1F,   0, 0},
    {0, 0, .3F, .7F,   1, .6F,   0, 0},
    {0, 0,   0,   0, .9F, .7F,   0, 0},
    {0, 0, .1F, .3F, .9F, .9F, .1F, 0},
    {0, 0, .8F,   1,   1, .6F, .3F, 0},
    {0, 0, .2F, .6F, .9F,   0,   0, 0},
    {0, 0,   0, .9F, .3F,   0,   0, 0},
    {0, 0, .4F, .7F,   0,   0,   0, 0},
};
// clang-format on

static void Check(SluiceError* error) {
  if (error == NULL) return;
  fprintf(stderr, "classify: %s\n", SluiceErrorMessage(error));
  SluiceErrorFree(error);
  exit(2);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: classify digits.onnx\n", stderr);
    return 2;
  }
  const char* options[] = {"threads=2", NULL};
  SluiceSession* session = NULL;
  Check(SluiceSessionLoad(argv[1], options, &session));

  const int64_t shape[] = {1, 1, 8, 8};
  SluiceTensor* image = NULL;
  Check(SluiceTensorWrap(kImage, kSluiceFloat32, 4, shape, NULL, &image));

  const char* name = "image";
  SluiceTensor* output = NULL;
  Check(SluiceSessionRun(session, NULL, 1, &name, &image, 1, &output));

  const float* probabilities = (const float*)SluiceTensorData(output);
  int best = 0;
  for (int digit = 1; digit < SluiceTensorShape(output)[1]; ++digit) {
    if (probabilities[digit] > probabilities[best]) best = digit;
  }
  printf("Sluice %s (%s) reads a %d\n", SluiceVersion(), SluiceVariant(), best);

  SluiceTensorFree(output);
  SluiceTensorFree(image);
  SluiceSessionFree(session);
  return 0;
}
