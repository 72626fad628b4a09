#include <cstddef>
#include <vector>

#include "gtest/gtest.h"

namespace sluice {

std::vector<size_t> PlainSizes();
std::vector<size_t> SizesWithMacros();

namespace {

TEST(PublicTypes, HaveOneLayoutWhateverMacrosAConsumerDefines) {
  EXPECT_EQ(PlainSizes(), SizesWithMacros());
}

}  // namespace
}  // namespace sluice
