#include "plan/inputs.hpp"

#include <gmock/gmock.h>

namespace wheelhouse {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Row example_row() {
  Row row;
  row.target = {.cuda = "13.0.2", .python = PythonVersion::parse("3.12"), .torch = "2.11.0"};
  row.settings.builder = "demo";
  row.settings.gpu_archs = parse_gpu_list("9.0;8.0");
  return row;
}

// If this fails, every user's every row would be rebuilt.
TEST(Fingerprint, IsTheSameAsInEveryRelease) {
  Inputs inputs = inputs_of(example_row());
  inputs[source_input_name(SourceKind::git)] = "1a2b";
  EXPECT_EQ(Fingerprint::of(inputs).text(),
            "c1af268f92a7de9f964309b51481635d0909d7027fbece90f203ed3895c7750d");
}

TEST(Fingerprint, CoversOnlyTheTorchAndCudaThatAreUsed) {
  Row before = example_row();
  Row after = before;
  after.target = {
      .cuda = "13.2.2", .python = PythonVersion::parse("3.12"), .torch = "2.12.0", .cxx11_abi = false};
  const auto changes = [&] { return describe_changes(inputs_of(before), inputs_of(after)); };
  EXPECT_THAT(changes(),
              ElementsAre("cuda 13.0.2 -> 13.2.2", "cxx11_abi TRUE -> FALSE", "torch 2.11.0 -> 2.12.0"));
  before.component.requires_torch = after.component.requires_torch = false;
  EXPECT_THAT(changes(), ElementsAre("cuda 13.0.2 -> 13.2.2"));
  before.component.requires_cuda = after.component.requires_cuda = false;
  EXPECT_THAT(changes(), IsEmpty());
}

TEST(Fingerprint, TellsWhereOneValueEndsAndTheNextBegins) {
  EXPECT_NE(Fingerprint::of({{"a", "bc"}}), Fingerprint::of({{"ab", "c"}}));
}

}  // namespace
}  // namespace wheelhouse
