#include "audit/checks.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <unordered_map>

#include "os/parallel.hpp"
#include "os/text.hpp"
#include "wheel/fatbin.hpp"
#include "wheel/metadata.hpp"
#include "wheel/record_file.hpp"

namespace wheelhouse {
namespace {

/// Each holds some megabytes, so the heap must not grow with the number of cores.
constexpr size_t kMostWorkers = 8;
constexpr uint64_t kWorthASecondThread = uint64_t{8} << 20;

/// One member: what RECORD says of it, and what reading it gave.
struct Reading {
  bool is_listed = false;
  /// Empty unless it is a strong one.
  std::string hash;
  std::unique_ptr<Problem> problem;
  std::unique_ptr<Binary> binary;

  void fail(const char* code, const std::string& message) {
    problem = std::make_unique<Problem>(Problem{code, Severity::error, message});
  }
};

void apply_row(const RecordRow& row, const ZipMember& member, Reading& reading, Findings& findings) {
  if (std::exchange(reading.is_listed, true) && reading.hash != row.hash) {
    findings.error("record-mismatch", "RECORD has two hashes for {}", row.path);
  } else if (!RecordHash::is_strong(row.hash)) {
    findings.error("record-mismatch", "RECORD has no sha256 or stronger hash for {}", row.path);
  } else if (!row.size.empty() && parse_unsigned(row.size) != member.size) {
    findings.error("record-mismatch", "{} has {} bytes and RECORD says {}; it was changed after the build",
                   row.path, member.size, row.size);
  } else {
    reading.hash = row.hash;
  }
}

void read_record(const ZipReader& wheel, std::vector<Reading>& readings, Findings& findings) {
  const std::string record = dist_info_folder(wheel) + "/RECORD";
  const auto needs_row = [&](const std::string& path) {
    return !path.ends_with('/') && path != record && path != record + ".jws" && path != record + ".p7s";
  };
  std::unordered_map<std::string_view, size_t> index_of;
  for (const ZipMember& member : wheel.members()) {
    index_of.emplace(member.name, member.index);
  }
  for_each_record_row(wheel.read(record), [&](const RecordRow& row) {
    if (!needs_row(row.path)) {
      return;
    }
    if (const auto found = index_of.find(row.path); found != index_of.end()) {
      apply_row(row, wheel.members()[found->second], readings[found->second], findings);
    } else {
      findings.error("missing-member", "RECORD lists {}, which is not in the wheel", row.path);
    }
  });
  for (const ZipMember& member : wheel.members()) {
    if (needs_row(member.name) && !readings[index_of[member.name]].is_listed) {
      findings.error("unlisted-member", "{} is not in RECORD; it was added after the build", member.name);
    }
  }
}

bool is_binary(std::string_view first_bytes) {
  return !elf_machine(first_bytes).empty() || is_cubin(first_bytes) || is_fatbin(first_bytes);
}

/// Returns a copy of the member if it is a binary, whose tables have to be read out of order.
Descriptor expand(const ZipReader& wheel, const ZipMember& member, std::optional<RecordHash>& hash) {
  Descriptor copy;
  bool is_first_piece = true;
  const ByteSink consume = [&](std::string_view piece) {
    if (!piece.empty() && std::exchange(is_first_piece, false) && is_binary(piece)) {
      copy = open_nameless_file();
    }
    if (copy.is_open()) {
      copy.write(piece);
    }
    if (hash) {
      hash->update(piece);
    }
  };
  if (member.size < kWorthASecondThread) {
    wheel.stream(member, consume);
  } else {
    consume_in_background([&](const ByteSink& sink) { wheel.stream(member, sink); }, consume);
  }
  return copy;
}

GpuContents gpu_code_of(const Binary& binary) {
  if (!binary.is_loose_gpu_code()) {
    return binary.elf ? read_fatbins(binary.elf->section(".nv_fatbin")) : GpuContents();
  }
  const std::string_view bytes = binary.file.bytes();
  return is_cubin(bytes) ? read_cubin(bytes) : read_fatbins(bytes);
}

void note_gpu_code(Binary& binary) {
  const GpuContents contents = gpu_code_of(binary);
  binary.report.gpu_code = contents.counts;
  binary.report.is_from_cuda_13 = contents.is_from_cuda_13;
  if (const auto [major, minor] = contents.ptx_version; major > 0) {
    binary.report.ptx_version = fmt::format("{}.{}", major, minor);
  }
}

void read_member(const ZipReader& wheel, const ZipMember& member, Reading& reading) {
  std::optional<RecordHash> hash;
  if (!reading.hash.empty()) {
    hash.emplace(reading.hash);
  }
  MappedFile content;
  try {
    if (const Descriptor copy = expand(wheel, member, hash); copy.is_open()) {
      content = MappedFile(copy);
    }
  } catch (const Error& error) {
    reading.fail("unreadable", error.what());
    return;
  }
  if (hash && !hash->matches()) {
    reading.fail("record-mismatch",
                 member.name + " does not have the hash in RECORD; it was changed after the build");
  }
  try {
    if (!content.bytes().empty()) {
      reading.binary = std::make_unique<Binary>(member.name, content);
      note_gpu_code(*reading.binary);
    }
  } catch (const Error& error) {
    reading.fail("damaged-library", fmt::format("{}: {}; build it again", member.name, error.what()));
  }
  if (reading.binary && reading.binary->is_loose_gpu_code()) {
    reading.binary->file = {};  // There may be more of these than a process may map.
  }
}

}  // namespace

Binary read_binary(const std::string& path, const MappedFile& content) {
  Binary binary(path, content);
  note_gpu_code(binary);
  return binary;
}

std::vector<Binary> read_contents(const ZipReader& wheel, Findings& findings) {
  const std::vector<ZipMember>& members = wheel.members();
  std::vector<Reading> readings(members.size());
  try {
    read_record(wheel, readings, findings);
  } catch (const Error& error) {
    findings.error("unreadable", "{}", error.what());
  }

  std::vector<size_t> largest_first(members.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::sort(largest_first, std::greater(), [&](size_t index) { return members[index].size; });
  std::atomic<size_t> next = 0;
  parallel_for(kMostWorkers, [&](size_t /*worker*/) {
    for (size_t turn = next++; turn < members.size(); turn = next++) {
      read_member(wheel, members[largest_first[turn]], readings[largest_first[turn]]);
    }
  });

  std::vector<size_t> by_name = std::move(largest_first);
  std::ranges::sort(by_name, {},
                    [&](size_t index) { return std::tie(members[index].name, members[index].index); });
  std::vector<Binary> binaries;
  for (const size_t index : by_name) {
    if (const auto& problem = readings[index].problem) {
      findings.add(problem->severity, problem->code, problem->message);
    }
    if (const auto binary = std::move(readings[index].binary)) {
      binaries.push_back(std::move(*binary));
    }
  }
  return binaries;
}

}  // namespace wheelhouse
