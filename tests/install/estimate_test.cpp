#include <gmock/gmock.h>

#include "install/local_build.hpp"

namespace wheelhouse {
namespace {

TEST(BuildTime, FallsWithCompilersAndRisesWithGpus) {
  EXPECT_EQ(estimate_build_time(300, 1, 2), "about 3 hours");
  EXPECT_EQ(estimate_build_time(300, 1, 30), "about 10 minutes");
  EXPECT_EQ(estimate_build_time(300, 3, 30), "about 20 minutes");
  EXPECT_EQ(estimate_build_time(9, 1, 64), "about 3 minutes");
  EXPECT_EQ(estimate_build_time(1, 0, 0), "about 1 minute");
}

}  // namespace
}  // namespace wheelhouse
