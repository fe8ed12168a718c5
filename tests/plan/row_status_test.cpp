#include <gmock/gmock.h>

#include "plan/world.hpp"

namespace wheelhouse {
namespace {

using enum RowState;

struct Case {
  std::function<void(World&)> change;
  RowState state;
  std::string reason;
};

World published() {
  World world;
  world.configure({"app: build_requires: [lib]", "lib:"});
  world.publish_all();
  return world;
}

TEST(RowStatus, EachChangeGivesOneStateAndItsReason) {
  const auto with = [](const char* keys) {
    return [keys](World& world) { world.configure({fmt::format("app: {}", keys), "lib:"}); };
  };
  const std::vector<Case> cases = {
      {[](World&) {}, current, "published as app-1.0-0-py3-none-any.whl"},
      {with("build_requires: [lib], max_jobs: 8, shards: 2"), current,
       "published as app-1.0-0-py3-none-any.whl"},
      {[](World& world) { world.commits["app"] = "2"; }, stale, "commit c -> c2"},
      {[](World& world) { world.commits["lib"] = "2"; }, stale, "build_requires lib changed"},
      {[](World& world) { world.script = "2"; }, stale, "build_requires lib changed; script a.sh changed"},
      {with(""), stale, "build_requires lib removed"},
      {with("build_requires: [lib], imports: [ops]"), stale,
       "imports now names ops, which was never imported"},
      {[](World& world) { world.catalog.replace_releases({}); }, missing,
       "app-1.0-0-py3-none-any.whl is gone from the store, or has changed"},
      {[](World& world) { world.catalog = {}; }, missing, "not published yet"},
      {[](World& world) {
         world.commits["lib"] = "2";
         world.publish_all();
         world.commits.clear();
       },
       publish_again, "build_requires lib changed, which was built before and will be published again"},
  };
  for (const Case& each : cases) {
    World world = published();
    each.change(world);
    const Step app = world.plan().front();
    EXPECT_EQ(std::pair(app.status.state, app.reason()), std::pair(each.state, each.reason));
  }
}

TEST(RowStatus, ARemoteThatWasNotAskedIsTakenToBeWhereItWasUnlessTheRefDiffers) {
  World world = published();
  std::vector<ResolvedRow> rows = world.resolve();
  for (ResolvedRow& row : rows) {
    row.source = {};
    row.inputs.erase("commit");
  }
  EXPECT_EQ(judge_rows(rows, world.catalog).front().status.state, current);
  rows.back().row.component.ref = "v2";
  EXPECT_THAT(collect(judge_rows(rows, world.catalog), &Step::reason),
              testing::ElementsAre("build_requires lib changed", "ref main -> v2"));
}

World with_older_record() {
  World world;
  world.configure({"app:"});
  Record older = world.record_of(world.plan().front());
  older.inputs.erase("script a.sh");
  older.fingerprint = Fingerprint::of(older.inputs);
  older.coverage = InputCoverage::sourced_scripts;
  world.publish(older);
  return world;
}

TEST(RowStatus, AnOlderRecordIsTrustedOnlyUntilItIsRecordedAgain) {
  World world = with_older_record();

  const Step step = world.plan().front();
  EXPECT_EQ(std::pair(step.status.state, step.status.needs_record), std::pair(current, true));
  world.publish(world.record_of(step));
  EXPECT_FALSE(world.plan().front().status.needs_record);
  world.script = "2";
  EXPECT_EQ(world.plan().front().status.state, stale);
}

TEST(RowStatus, ARowMayReturnToAnOlderRecordWhileItsFilesAreAsFirstRecorded) {
  World world = with_older_record();
  world.commits["app"] = "2";
  world.publish_all();

  world.commits.clear();
  EXPECT_EQ(world.plan().front().status.state, publish_again);
  world.script = "2";
  EXPECT_EQ(world.plan().front().status.state, stale);
}

}  // namespace
}  // namespace wheelhouse
