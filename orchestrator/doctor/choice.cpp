#include "doctor/choice.hpp"

#include <set>
#include <tuple>

#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

struct Candidate {
  WheelNeeds needs;
  std::optional<std::string> yanked;
  bool is_accepted = false;
  bool lacks_audit = false;
};

using Candidates = std::vector<Candidate>;
using CandidatesByPackage = std::map<std::string, Candidates>;

CandidatesByPackage candidates_in(const IndexTree& tree, const LocalEnvironment& here) {
  CandidatesByPackage packages;
  for (const ListedWheel& wheel : tree.wheels) {
    const WheelNeeds needs = needs_of(wheel, tree.stack);
    packages[needs.name.package()].push_back(
        {needs, wheel.yanked, installers_accept(needs, here), wheel.origin && !wheel.origin->audited});
  }
  return packages;
}

/// Whether an installer that is told the version of `wheel` would take `other`: no requirement can name a
/// build tag, or the lack of a local label.
bool hides(const Candidate& other, const WheelName& wheel) {
  const WheelName& name = other.needs.name;
  return other.is_accepted && !other.yanked &&
         (name.version == wheel.version ? name.build_rank() > wheel.build_rank()
                                        : name.version.text().starts_with(wheel.version.text() + "+"));
}

ProblemList judge_candidate(const Candidate& candidate, const LocalEnvironment& here) {
  ProblemList findings = judge(candidate.needs, here);
  if (candidate.lacks_audit) {
    findings.push_back(
        {"names-only", Severity::warning, "it was never audited, so its GPU architectures are unknown"});
  }
  if (const auto& reason = candidate.yanked) {
    findings.push_back(
        {"yanked", Severity::error, reason->empty() ? "it is yanked" : "it is yanked: " + *reason});
  }
  return findings;
}

std::string public_version(const WheelName& name) { return split(name.version.text(), '+').front(); }

void warn_of_newer(PackageChoice& choice, const Candidates& newest_first, const LocalEnvironment& here) {
  const auto newest =
      std::ranges::find_if(newest_first, [](const Candidate& it) { return it.is_accepted && !it.yanked; });
  if (choice.fits() && public_version(newest->needs.name) != public_version(choice.wheel->name)) {
    const ProblemList findings = judge(newest->needs, here);
    const Problem& cause = *std::ranges::find(findings, Severity::error, &Problem::severity);
    choice.findings.push_back(
        {"older", Severity::warning,
         fmt::format("the newer {} does not fit: {}", newest->needs.name.version_text, cause.message),
         cause.fix});
  }
}

PackageChoice choose_wheel(const PackageRequest& request, Candidates candidates,
                           const LocalEnvironment& here) {
  std::erase_if(candidates,
                [&](const Candidate& it) { return !satisfies(it.needs.name.version, request.specifiers); });
  std::ranges::sort(candidates, std::greater(), [](const Candidate& it) {
    return std::tuple(it.needs.name.version, it.needs.name.build_rank(), it.needs.name.tags());
  });
  PackageChoice best{request.name};
  std::tuple<bool, bool, ptrdiff_t> least_distance;
  for (const Candidate& candidate : candidates) {
    if (std::ranges::any_of(candidates,
                            [&](const Candidate& other) { return hides(other, candidate.needs.name); })) {
      continue;
    }
    ProblemList findings = judge_candidate(candidate, here);
    const std::tuple distance(!candidate.is_accepted, candidate.yanked.has_value(), count_errors(findings));
    if (!best.wheel || distance < least_distance) {
      best = {request.name, candidate.needs, std::move(findings)};
      least_distance = distance;
    }
  }
  if (best.wheel) {
    warn_of_newer(best, candidates, here);
  }
  return best;
}

Problem absence(const PackageRequest& request, const std::set<std::string>& known,
                const std::optional<Stack>& stack, const LocalEnvironment& here) {
  if (known.contains(request.name) && request.specifiers.empty()) {
    const WheelNeeds like{.cuda = stack ? stack->cuda : "", .torch = stack ? stack->torch + ".0" : ""};
    return {"absent", Severity::error, "only other stacks have it", matrix_advice(here, like)};
  }
  const auto meant =
      known.contains(request.name) ? std::nullopt : closest_match(request.name, {known.begin(), known.end()});
  return {"absent", Severity::error,
          fmt::format("no wheel of {}{} was found", request.name, request.specifiers),
          meant ? fmt::format("did you mean {}?", *meant) : "add it to versions.yaml, and publish it"};
}

/// Higher is better. Where nothing fits, the best tree is the one whose faults say most.
auto merit(const TreeChoice& choice, const IndexTree& tree, const LocalEnvironment& here) {
  ptrdiff_t fitting = 0;
  ptrdiff_t present = 0;
  ptrdiff_t errors = 0;
  for (const PackageChoice& package : choice.packages) {
    fitting += package.fits() ? 1 : 0;
    present += package.wheel ? 1 : 0;
    errors += count_errors(package.findings);
  }
  const bool has_this_torch =
      here.torch() != nullptr && tree.stack == Stack::of(here.torch()->cuda, here.torch()->version);
  return std::tuple(fitting, present, has_this_torch, -errors, tree.is_preferred);
}

}  // namespace

PackageRequest PackageRequest::parse(const std::string& text) {
  const std::string name = text.substr(0, text.find_first_of("<>=!~ "));
  if (!is_valid_package_name(name)) {
    throw UsageError("'{}' is neither a package's name nor a .whl file", text);
  }
  PackageRequest request{normalize_package_name(name), std::string(trim(text.substr(name.size())))};
  try {
    satisfies(*Version::parse("0"), request.specifiers);
  } catch (const Error& error) {
    throw UsageError("{}: {}", name, error.what());
  }
  return request;
}

TreeChoice choose_tree(const IndexContents& index, const std::vector<PackageRequest>& requests,
                       const LocalEnvironment& here) {
  std::set<std::string> known;
  for (const IndexTree& tree : index.trees) {
    for (const ListedWheel& wheel : tree.wheels) {
      known.insert(WheelName::parse(wheel.file_name).package());
    }
  }
  const auto any_version = [](const std::string& name) { return PackageRequest{name}; };
  const std::vector<PackageRequest> wanted = requests.empty() ? collect(known, any_version) : requests;

  TreeChoice best;
  const IndexTree* best_tree = nullptr;
  for (const IndexTree& tree : index.trees) {
    CandidatesByPackage candidates = candidates_in(tree, here);
    TreeChoice choice{tree.url, tree.stack};
    for (const PackageRequest& request : wanted) {
      PackageChoice& package =
          choice.packages.emplace_back(choose_wheel(request, std::move(candidates[request.name]), here));
      if (!package.wheel) {
        package.findings.push_back(absence(request, known, tree.stack, here));
      }
    }
    if (best_tree == nullptr || merit(choice, tree, here) > merit(best, *best_tree, here)) {
      best = std::move(choice);
      best_tree = &tree;
    }
  }
  best.ok = requests.empty() ? std::ranges::any_of(best.packages, &PackageChoice::fits)
                             : std::ranges::all_of(best.packages, &PackageChoice::fits);
  return best;
}

}  // namespace wheelhouse
