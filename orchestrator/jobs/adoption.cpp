#include "jobs/adoption.hpp"

#include <algorithm>

#include "audit/audit.hpp"
#include "os/console.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "plan/fingerprint.hpp"
#include "plan/takeover.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

/// In `toolchain`, it marks a record as adopted.
constexpr const char* kBuiltBy = "built_by";

/// The row that the build was made for, or failing that one to describe it by.
const ResolvedRow& nearest_row(const std::vector<ResolvedRow>& rows, const LegacyBuild& legacy) {
  return *std::ranges::max_element(rows, {}, [&](const ResolvedRow& each) {
    return std::pair(each.row.target.arch == legacy.target.arch,
                     each.row.target.stack() == legacy.target.stack());
  });
}

void adopt(const Config& config, const ResolvedRow& resolved, const LegacyBuild& legacy,
           Publisher& publisher) {
  const Row row = as_built(resolved.row, legacy);
  const Inputs inputs = legacy_inputs(resolved, legacy);
  Record record{.slot = Slot::of(row),
                .fingerprint = fingerprint_of(inputs),
                .inputs = inputs,
                .ref = legacy.ref,
                .origin = resolved.source.origin,
                .toolchain = {{kBuiltBy, "verl-wheelhouse"}},
                .build_time = legacy.wheels.front().upload_time,
                .stacks = stacks_of(config)};
  // Its tree stays, even if versions.yaml has moved on.
  if (std::ranges::count(record.stacks, legacy.target.stack()) == 0) {
    record.stacks.push_back(legacy.target.stack());
  }
  // These wheels are public already, so a finding is recorded and reported, and stops nothing.
  publisher.adopt(legacy.tag, record, legacy.wheels, [&](const fs::path& wheel) {
    AuditSummary audit = audit_wheel(wheel, {}).summary;
    for (const Problem& problem : audit.problems) {
      if (problem.severity == Severity::error) {
        warn(fmt::format("{}/{}: {}", legacy.tag, wheel.filename().string(), problem.message));
      }
    }
    print_result(fmt::format("adopted {}/{}", legacy.tag, wheel.filename().string()));
    return audit;
  });
}

/// What the row promises, and none of the audited wheels has code for.
std::vector<GpuRequest> absent_gpu_code(const Row& row, const std::vector<AuditSummary>& audits) {
  std::vector<GpuRequest> absent = row.settings.gpu_archs;
  const auto strike_off = [&](GpuCodeKind kind, const std::vector<std::string>& archs) {
    for (const GpuRequest& held : parse_gpu_list(join(archs, ";"))) {
      std::erase_if(absent,
                    [&](const GpuRequest& wanted) { return GpuCode{kind, held.arch}.runs_on(wanted.arch); });
    }
  };
  for (const AuditSummary& audit : audits) {
    strike_off(GpuCodeKind::cubin, audit.gpu_archs);
    strike_off(GpuCodeKind::ptx, audit.ptx_archs);
  }
  return absent;
}

bool promises_gpu_code(const Row& row) {
  return row.settings.verify_wheel_archs && !row.settings.gpu_archs.empty();
}

std::vector<AuditSummary> download_and_audit(const std::vector<Asset>& wheels, Store& store) {
  std::vector<AuditSummary> audits;
  for (const Asset& wheel : wheels) {
    if (!WheelName::parse(wheel.name).fits_any_platform()) {
      const TemporaryFolder folder;
      store.download(wheel, folder / wheel.name);
      audits.push_back(audit_wheel(folder / wheel.name, {}).summary);
    }
  }
  return audits;
}

}  // namespace

std::vector<GpuRequest> gpu_code_never_built(const Row& row, const Record& record) {
  if (!record.toolchain.contains(kBuiltBy) || !promises_gpu_code(row)) {
    return {};
  }
  std::vector<AuditSummary> audits(record.wheels.size());
  std::ranges::transform(record.wheels, audits.begin(), &RecordedWheel::audit);
  return absent_gpu_code(row, audits);
}

void check_legacy_gpu_code(std::vector<Step>& steps, Store& store) {
  const Catalog catalog = Catalog::read(store);
  for (Step& step : steps) {
    const Row& row = step.resolved.row;
    if (step.action == Action::build || !promises_gpu_code(row)) {
      continue;
    }
    std::vector<GpuRequest> absent;
    if (const LegacyBuild* legacy = legacy_build_of(row, catalog)) {
      if (step.action == Action::adopt) {
        absent = absent_gpu_code(row, download_and_audit(legacy->wheels, store));
      }
    } else if (const Record* record = catalog.latest_with(Slot::of(row), step.resolved.fingerprint)) {
      absent = gpu_code_never_built(row, *record);
    }
    if (!absent.empty()) {
      step.action = Action::build;
      step.reason =
          fmt::format("the wheels in {} have no GPU code for {}", row.release_tag, format_gpu_list(absent));
    }
  }
}

void adopt_release(const Config& config, const std::vector<ResolvedRow>& rows, Publisher& publisher) {
  std::vector<LegacyBuild> builds = publisher.catalog().legacy_builds();
  std::erase_if(builds,
                [&](const LegacyBuild& legacy) { return legacy.tag != rows.front().row.release_tag; });
  for (const LegacyBuild& legacy : builds) {
    // A rival may have adopted it meanwhile, and published a later build that ours would then displace.
    if (std::ranges::any_of(publisher.catalog().legacy_builds(), [&](const LegacyBuild& left) {
          return left.tag == legacy.tag && left.target.arch == legacy.target.arch &&
                 left.target.python == legacy.target.python && left.target.stack() == legacy.target.stack();
        })) {
      adopt(config, nearest_row(rows, legacy), legacy, publisher);
    }
  }
}

}  // namespace wheelhouse
