// The program behind run.py. It does one step, and prints one line.

#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "cuda/one_gpu/real_workbench.hpp"
#include "cuda/one_gpu/steps.hpp"
#include "kernels/noticeboard.hpp"

namespace wheelhouse::ep::cuda {
namespace {

constexpr int kNoGpu = 77;
constexpr size_t kSmallArena = size_t{64} << 20;

/// Two processes, and so real CUDA IPC. Without MPS they take turns on the GPU, which is slow but no
/// deadlock.
int verify_in_processes() {
  Ranks ranks(2, 2);
  ranks.options.enable_shrink = true;
  const Noticeboard board(2);
  const pid_t child = fork();
  const int rank = child == 0 ? 1 : 0;
  const std::string error =
      ranks.run_one(rank, *open_real_workbench(kSmallArena), board.for_rank(rank), verify_rank);
  int status = 0;
  if (child != 0) {
    waitpid(child, &status, 0);
  }
  std::cerr << error << (error.empty() ? "" : "\n");
  return error.empty() && status == 0 ? 0 : 1;
}

int run(const std::vector<std::string>& words) {
  const std::string step = words.empty() ? "" : words[0];
  const auto number = [&](size_t index) { return std::stoi(words.at(index)); };
  // CUDA does not survive a fork, so this step comes before any call of it.
  if (step == "processes") {
    return verify_in_processes();
  }
  if (const std::string reason = why_unavailable(); !reason.empty()) {
    std::cout << reason << "\n";
    return kNoGpu;
  }
  if (step == "name") {
    std::cout << gpu_name() << "\n";
  } else if (step == "verify") {
    verify(Ranks(number(1), number(2)), [](int /*rank*/) { return open_real_workbench(kSmallArena); });
  } else if (step == "measure") {
    const Load load{number(2), number(3), number(4), number(5)};
    Ranks ranks(number(1), kLargestGroup);
    // All ranks' blocks must be resident together, and a block may take a whole multiprocessor.
    ranks.sms = open_runtime(0)->multiprocessors() / ranks.options.ranks - 1;
    const size_t arena = (ranks.options.ranks + 3) * sizeof(Bf16) * load.tokens * load.hidden + kSmallArena;
    const Seconds seconds = measure(ranks, [&](int /*rank*/) { return open_real_workbench(arena); }, load);
    std::cout << seconds.dispatch << " " << seconds.combine << " " << seconds.copy << " " << seconds.bytes
              << "\n";
  } else {
    std::cerr << "steps: name | verify RANKS GROUP | processes | measure RANKS TOKENS HIDDEN EXPERTS TOPK\n";
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace wheelhouse::ep::cuda

int main(int count, char** arguments) {
  try {
    return wheelhouse::ep::cuda::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
