#include <gmock/gmock.h>

#include <random>

#include "plan/world.hpp"

namespace wheelhouse {
namespace {

using testing::Contains;
using testing::ElementsAre;

/// One line for each job, such as "publish a3.12 < check a3.12 ~ publish b3.12": < needs, and ~ follows.
std::vector<std::string> describe(const JobGraph& graph, const std::vector<Step>& steps) {
  const auto name = [&](const Job& job) {
    const std::array kinds{"shard", "build", "check", "publish"};
    const Row& row = steps[job.step].row();
    return job.kind == JobKind::index ? "index"
                                      : fmt::format("{} {}{}", kinds.at(static_cast<size_t>(job.kind)),
                                                    row.component.name, row.target.python);
  };
  return collect(graph.jobs(), [&](const Job& job) {
    std::string line = name(job);
    for (const size_t need : job.needs) {
      line += " < " + name(graph.jobs()[need]);
    }
    for (const size_t earlier : job.follows) {
      line += " ~ " + name(graph.jobs()[earlier]);
    }
    return line;
  });
}

TEST(JobGraph, ARequirementComesFirstWhateverItsName) {
  World world;
  world.configure({"a: build_requires: [z]", "z:"});
  const std::vector<Step> steps = world.plan();
  EXPECT_THAT(
      describe(JobGraph(steps), steps),
      ElementsAre("build z3.12", "check z3.12 < build z3.12", "publish z3.12 < check z3.12",
                  "build a3.12 < build z3.12", "check a3.12 < build a3.12",
                  "publish a3.12 < publish z3.12 < check a3.12", "index ~ publish a3.12 ~ publish z3.12"));
  world.publish(world.record_of(steps.back()));
  const std::vector<Step> later = world.plan();
  EXPECT_THAT(describe(JobGraph(later, {.goal = JobKind::build}), later), ElementsAre("build a3.12"));
}

TEST(JobGraph, ShardsAndTheFirstPythonAreFollowedAndNotNeeded) {
  World world;
  world.configure({"a: shards: 2"}, "3.11 3.12");
  const std::vector<Step> steps = world.plan();
  EXPECT_THAT(describe(JobGraph(steps, {.goal = JobKind::build, .has_many_machines = true}), steps),
              ElementsAre("shard a3.11", "shard a3.11", "build a3.11 ~ shard a3.11 ~ shard a3.11",
                          "shard a3.12 ~ build a3.11", "shard a3.12 ~ build a3.11",
                          "build a3.12 ~ build a3.11 ~ shard a3.12 ~ shard a3.12"));
}

TEST(JobGraph, AnImportCheckFollowsWhatItsWheelsRequireInTurn) {
  World world;
  world.configure(
      {"a: wheel_packages: a", "b: wheel_packages: b", "c: wheel_packages: c", "d: wheel_packages: d"});
  const std::vector<Step> steps = world.plan();
  JobGraph graph(steps);
  graph.note_build(0, {}, {"numpy", "b"});
  graph.note_build(1, {}, {"c"});
  EXPECT_THAT(describe(graph, steps), Contains("check a3.12 < build a3.12 ~ build b3.12 ~ build c3.12"));
}

/// Six components with shuffled names, each of which requires some of those made before it.
World random_world(std::mt19937& random) {
  std::vector<std::string> names{"a", "b", "c", "d", "e", "f"};
  std::ranges::shuffle(names, random);
  std::vector<std::string> components;
  for (const std::string& name : names) {
    std::vector<std::string> required;
    std::sample(names.begin(), std::ranges::find(names, name), std::back_inserter(required), random() % 3,
                random);
    components.push_back(fmt::format("{}: build_requires: [{}]", name, join(required, ", ")));
  }
  World world;
  world.configure(components, "3.11 3.12");
  return world;
}

std::map<std::string, Fingerprint> fingerprints_of(const std::vector<Step>& steps) {
  std::map<std::string, Fingerprint> by_row;
  for (const Step& step : steps) {
    by_row[step.row().id()] = step.resolved.fingerprint;
  }
  return by_row;
}

/// Runs up to `most` jobs, in any order that the graph allows. Each wheel requires some sibling at run time.
void run_some_jobs(World& world, std::mt19937& random, size_t most) {
  const std::vector<Step> steps = world.plan();
  JobGraph graph(steps);
  std::set<size_t> done;
  const auto is_done = [&](size_t job) { return done.contains(job); };
  while (done.size() < std::min(most, graph.jobs().size())) {
    std::vector<size_t> ready;
    for (size_t index = 0; index < graph.jobs().size(); ++index) {
      const Job& job = graph.jobs()[index];
      if (!is_done(index) && std::ranges::all_of(job.needs, is_done) &&
          std::ranges::all_of(job.follows, is_done)) {
        ready.push_back(index);
      }
    }
    ASSERT_FALSE(ready.empty());
    const Job& job = graph.jobs()[*done.insert(ready[random() % ready.size()]).first];
    if (job.kind == JobKind::build) {
      graph.note_build(job.step, {}, {"a"});
    } else if (job.kind == JobKind::publish) {
      for (const size_t need : steps[job.step].needs) {
        EXPECT_EQ(world.plan()[need].status.state, RowState::current);
      }
      world.publish(world.record_of(steps[job.step]));
    }
  }
}

TEST(Plan, IsTheSameForAnyOrderOfRows) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    World world = random_world(random);
    std::vector<ResolvedRow> rows = world.resolve();
    std::ranges::shuffle(rows, random);
    EXPECT_EQ(fingerprints_of(make_plan(rows, world.catalog)), fingerprints_of(world.plan())) << seed;
  }
}

TEST(Plan, KilledAtAnyJobAndRunAgainItPublishesEachRowOnce) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    World world = random_world(random);
    for (int kills = 0; kills < 3; ++kills) {
      run_some_jobs(world, random, random() % 30);
    }
    run_some_jobs(world, random, SIZE_MAX);
    EXPECT_EQ(world.catalog.records().size(), 12);
    EXPECT_EQ(std::ranges::count_if(world.plan(), &Step::builds), 0);

    world.commits["a"] = "2";
    const std::vector<Step> steps = world.plan();
    for (const Step& step : steps) {
      const bool needs_a_build =
          std::ranges::any_of(step.needs, [&](size_t need) { return steps[need].builds(); });
      EXPECT_EQ(step.builds(), step.row().component.name == "a" || needs_a_build);
    }
  }
}

}  // namespace
}  // namespace wheelhouse
