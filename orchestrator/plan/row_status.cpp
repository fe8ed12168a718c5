#include "plan/row_status.hpp"

#include <algorithm>

#include "audit/row_wheels.hpp"
#include "os/text.hpp"
#include "wheel/gpu_code.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

bool has_any_wheel(const Catalog& catalog, const std::string& package) {
  return std::ranges::any_of(catalog.records_near(package), [&](const Record* record) {
    return std::ranges::any_of(record->wheels, [&](const RecordedWheel& wheel) {
      return wheel.name.fits_any_platform() && wheel.name.package() == package;
    });
  });
}

/// What the row now asks of its wheels that the build was not shown to meet. Such settings are not in the
/// fingerprint, since they change no wheel. Adopted wheels are taken as they are.
std::optional<std::string> unmet_check(const Row& row, const Record& record, const Catalog& catalog) {
  if (!record.import_check) {
    return std::nullopt;
  }
  for (const RecordedWheel& wheel : record.wheels) {
    if (!row.settings.max_glibc.empty() && is_newer(wheel.audit.glibc, row.settings.max_glibc)) {
      return fmt::format("{} needs glibc {}, and max_glibc is {}", wheel.name, wheel.audit.glibc,
                         row.settings.max_glibc);
    }
  }
  for (const std::string& module : row.settings.imports) {
    if (std::ranges::count(record.import_check->modules, module) == 0) {
      return fmt::format("imports now names {}, which was never imported", module);
    }
  }
  for (const std::string& package : absent_packages(row, record.wheel_names())) {
    if (!has_any_wheel(catalog, package)) {
      return fmt::format("wheel_packages now names {}, which has no wheel", package);
    }
  }
  return std::nullopt;
}

std::optional<std::string> lost_wheel(const Record& record, const Catalog& catalog) {
  for (const RecordedWheel& wheel : record.wheels) {
    if (catalog.find_wheel(wheel) == nullptr) {
      return fmt::format("{} is gone from the store, or has changed", wheel.name);
    }
  }
  return std::nullopt;
}

/// For a row that was never built: how it differs from the likest one of another stack.
std::vector<std::string> changes_from_other_stack(const ResolvedRow& resolved, const Catalog& catalog) {
  const Row& row = resolved.row;
  std::vector<std::string> fewest;
  for (const Record& record : catalog.records_of(row.component.name)) {
    if (record.slot.arch == row.target.arch && record.slot.python == row.target.python &&
        catalog.is_current(record)) {
      auto changes = resolved.changes_since(record);
      fewest = fewest.empty() || changes.size() <= fewest.size() ? std::move(changes) : fewest;
    }
  }
  return fewest.empty() ? std::vector<std::string>{"not published yet"} : fewest;
}

/// An earlier build with the row's inputs. What an older record does not cover is taken to have been as in
/// the first record that does.
const Record* earlier_build(const ResolvedRow& resolved, const Slot& slot, const Catalog& catalog) {
  const Record* found = catalog.latest_with(slot, resolved.fingerprint);
  const auto history = catalog.history(slot);
  const auto first_full = std::ranges::find(history, InputCoverage::named_files, &Record::coverage);
  const auto has = [](const Record& record, const Inputs::value_type& input) {
    return record.inputs.contains(input.first) && record.inputs.at(input.first) == input.second;
  };
  for (auto older = history.begin(); found == nullptr && older != first_full; ++older) {
    const auto was_so = [&](const Inputs::value_type& input) {
      return has(*older, input) || (input.first.starts_with(kScriptInput) &&
                                    (first_full == history.end() || has(*first_full, input)));
    };
    found = std::ranges::all_of(resolved.inputs, was_so) && resolved.changes_since(*older).empty() ? &*older
                                                                                                   : nullptr;
  }
  return found;
}

std::string describe_published(const Record& record) {
  if (record.serial == 0) {
    return fmt::format("published by {} in {}; its commit is unknown", record.built_by(),
                       record.wheels.front().release);
  }
  return "published as " + join(collect(record.wheel_names(), &WheelName::text), ", ");
}

}  // namespace

RowStatus status_of(ResolvedRow& resolved, const Catalog& catalog) {
  const Row& row = resolved.row;
  const Slot slot = Slot::of(row);
  const Record* last = catalog.find_unadopted(row);
  if (const auto history = catalog.history(slot); last == nullptr && !history.empty()) {
    last = &history.back();
  }
  resolved.complete(last);
  if (last == nullptr) {
    return {.reasons = changes_from_other_stack(resolved, catalog)};
  }

  RowStatus status{.reasons = resolved.changes_since(*last), .last = last};
  status.match = status.reasons.empty() ? last : earlier_build(resolved, slot, catalog);
  const Record& judged = status.match != nullptr ? *status.match : *last;
  std::optional<std::string> fault = lost_wheel(judged, catalog);
  fault = fault ? fault : unmet_check(row, judged, catalog);
  if (status.match == nullptr || fault) {
    status.state =
        catalog.is_whole(*last) && slot.overlaps(last->slot.stack) ? RowState::stale : RowState::missing;
    if (fault) {
      status.reasons.push_back(*fault);
    }
  } else if (status.match != last) {
    status.state = RowState::publish_again;
    status.reasons.back() += ", which was built before and will be published again";
  } else {
    status.state = RowState::current;
    status.reasons = {describe_published(*last)};
    status.needs_record = last->inputs != resolved.inputs;
  }
  return status;
}

bool is_published(const Row& row, const Record& build, const Catalog& catalog) {
  const Record* same = catalog.latest_with(build.slot, build.fingerprint);
  // Any record but an adopted one has passed the audit.
  return same != nullptr && catalog.is_whole(*same) && !unmet_check(row, *same, catalog) &&
         (same->built_by().empty() || absent_gpu_code(row, same->wheels).empty());
}

GpuList absent_gpu_code(const Row& row, const std::vector<RecordedWheel>& wheels) {
  GpuList absent = row.settings.verify_wheel_archs ? row.settings.gpu_archs : GpuList();
  const auto strike_off = [&](GpuCodeKind kind, const std::vector<std::string>& archs) {
    for (const GpuRequest& held : parse_gpu_list(join(archs, ";"))) {
      std::erase_if(absent,
                    [&](const GpuRequest& wanted) { return GpuCode{kind, held.arch}.runs_on(wanted.arch); });
    }
  };
  for (const RecordedWheel& wheel : wheels) {
    strike_off(GpuCodeKind::cubin, wheel.audit.gpu_archs);
    strike_off(GpuCodeKind::ptx, wheel.audit.ptx_archs);
  }
  return absent;
}

}  // namespace wheelhouse
