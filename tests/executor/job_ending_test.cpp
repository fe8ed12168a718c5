#include "executor/slurm/job_ending.hpp"

#include <gtest/gtest.h>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

using enum JobEnding::Verdict;
using Kind = JobOutcome::Kind;

TEST(JobEnding, TheLogTellsWhyAJobThatSlurmHasForgottenWasStopped) {
  const JobOutcome stopped{.kind = Kind::stopped, .made_progress = true};
  const std::string line = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-31T12:00:00 ";
  EXPECT_EQ(judge_ending("", stopped, line + "DUE TO TIME LIMIT ***\n").cause, "met its time limit");
  EXPECT_EQ(judge_ending("", stopped, line + "DUE TO PREEMPTION ***\n").cause, "was preempted");
  EXPECT_EQ(judge_ending("", stopped, line + "***\n").verdict, failed);
}

TEST(JobEnding, ABuildThatSurvivedAKillForMemorySucceeded) {
  EXPECT_EQ(judge_ending("OUT_OF_MEMORY", {.kind = Kind::succeeded}, "").verdict, succeeded);
  EXPECT_TRUE(contains(judge_ending("OUT_OF_MEMORY", {}, "").cause, "lower max_jobs"));
}

TEST(JobEnding, ALostNodeIsNoFaultOfTheBuild) {
  EXPECT_EQ(judge_ending("NODE_FAIL", {}, "").verdict, goes_on);
}

TEST(JobEnding, AJobWithNoOutcomeIsQuotedFromItsLog) {
  EXPECT_EQ(judge_ending("FAILED", {}, "exec: wheelhouse: not found\n").cause,
            "ended as FAILED:\n    exec: wheelhouse: not found");
  EXPECT_TRUE(contains(judge_ending("FAILED", {}, "").cause, "check that the nodes can write"));
}

}  // namespace
}  // namespace wheelhouse
