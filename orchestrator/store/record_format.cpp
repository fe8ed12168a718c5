#include "store/record.hpp"

#include <nlohmann/json.hpp>

#include "os/json_limits.hpp"
#include "os/json_values.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr uint64_t kFormat = 1;

const OrderedJson& field(const OrderedJson& object, const char* key) {
  if (!object.contains(key)) {
    throw Error("'{}' is missing", key);
  }
  return object[key];
}

template <typename Value = std::string>
Value read(const OrderedJson& object, const char* key) {
  const OrderedJson& value = field(object, key);
  try {
    return value.is_null() ? Value() : value.get<Value>();
  } catch (const OrderedJson::type_error&) {
    throw Error("'{}' cannot be a {}", key, value.type_name());
  }
}

uint64_t read_count(const OrderedJson& object, const char* key) {
  const auto count = read<uint64_t>(object, key);
  if (!object[key].is_number_unsigned()) {
    throw Error("'{}' cannot be {}", key, object[key].dump());
  }
  return count;
}

std::string read_filled(const OrderedJson& object, const char* key) {
  std::string text = read(object, key);
  if (text.empty()) {
    throw Error("'{}' is empty", key);
  }
  return text;
}

/// For values that become parts of paths, which must stay where they are put.
std::string read_made_of(const OrderedJson& object, const char* key, std::string_view alphabet) {
  std::string text = read(object, key);
  if (text.find_first_not_of(alphabet) != std::string::npos) {
    throw Error("'{}' cannot be '{}'", key, text);
  }
  return text;
}

std::string read_sha256(const OrderedJson& object, const char* key) {
  std::string text = read_made_of(object, key, "0123456789abcdef");
  if (text.size() != 64) {
    throw Error("'{}' is not a sha256", key);
  }
  return text;
}

OrderedJson audit_to_json(const AuditSummary& audit) {
  OrderedJson json = {{"ok", audit.ok()},
                      {"gpu_archs", audit.gpu_archs},
                      {"ptx_archs", audit.ptx_archs},
                      {"glibc", text_or_null(audit.glibc)},
                      {"problems", collect(audit.problems, problem_json)}};
  add_host_needs(json, audit.host);
  return json;
}

Problem problem_from_json(const OrderedJson& json) {
  return {read(json, "code"), read(json, "severity") == "error" ? Severity::error : Severity::warning,
          read(json, "message")};
}

AuditSummary audit_from_json(const OrderedJson& json) {
  return {read<std::vector<std::string>>(json, "gpu_archs"),
          read<std::vector<std::string>>(json, "ptx_archs"), read(json, "glibc"),
          collect(field(json, "problems"), problem_from_json), host_needs_in(json)};
}

OrderedJson wheel_to_json(const RecordedWheel& wheel) {
  return {{"name", wheel.name.text()},
          {"release", text_or_null(wheel.release)},
          {"sha256", wheel.sha256},
          {"size", wheel.size},
          {"built_sha256", wheel.built_sha256},
          {"metadata_sha256", wheel.metadata_sha256},
          {"requires_python", text_or_null(wheel.requires_python)},
          {"upload_time", text_or_null(wheel.upload_time)},
          {"audit", audit_to_json(wheel.audit)},
          {"files", wheel.files}};
}

RecordedWheel wheel_from_json(const OrderedJson& json) {
  return {.name = WheelName::parse(read(json, "name")),
          .release = read(json, "release"),
          .sha256 = read_sha256(json, "sha256"),
          .size = read_count(json, "size"),
          .built_sha256 = read_sha256(json, "built_sha256"),
          .metadata_sha256 = read_sha256(json, "metadata_sha256"),
          .requires_python = read(json, "requires_python"),
          .upload_time = read(json, "upload_time"),
          .audit = audit_from_json(field(json, "audit")),
          .files = json.contains("files") ? read<FileChecksums>(json, "files") : FileChecksums()};
}

Stack stack_from_json(const OrderedJson& json) {
  constexpr std::string_view version = "0123456789.";
  return {read_made_of(json, "cuda", version), read_made_of(json, "torch", version)};
}

Record record_from_json(const OrderedJson& json) {
  Record record{.slot = {read_filled(json, "component"), CpuArch(read_filled(json, "arch")),
                         PythonVersion::parse(read_filled(json, "python")), stack_from_json(json)},
                .serial = read_count(json, "serial"),
                .fingerprint = Fingerprint(read_sha256(json, "fingerprint")),
                .inputs = read<Inputs>(json, "inputs"),
                .coverage = json.contains("input_coverage") && read_count(json, "input_coverage") > 1
                                ? InputCoverage::named_files
                                : InputCoverage::sourced_scripts,
                .ref = read(json, "ref"),
                .origin = read(json, "origin"),
                .commit = read(json, "commit"),
                .toolchain = read<std::map<std::string, std::string>>(json, "toolchain"),
                .build_time = read(json, "build_time"),
                .publish_time = read(json, "publish_time"),
                .stacks = collect(field(json, "stacks"), stack_from_json),
                .wheels = collect(field(json, "wheels"), wheel_from_json)};
  if (const OrderedJson check = json.value("import_check", OrderedJson()); !check.is_null()) {
    record.import_check = {read<std::vector<std::string>>(check, "modules"), read(check, "driver")};
  }
  if (record.wheels.empty()) {
    throw Error("it lists no wheel");
  }
  return record;
}

}  // namespace

std::string format_record(const Record& record) {
  OrderedJson json = {{"format", kFormat},
                      {"component", record.slot.component},
                      {"arch", record.slot.arch.text()},
                      {"python", record.slot.python.text()},
                      {"cuda", text_or_null(record.slot.stack.cuda)},
                      {"torch", text_or_null(record.slot.stack.torch)},
                      {"serial", record.serial},
                      {"fingerprint", record.fingerprint.text()},
                      {"inputs", record.inputs},
                      {"input_coverage", record.coverage},
                      {"ref", record.ref},
                      {"origin", record.origin},
                      {"commit", text_or_null(record.commit)},
                      {"toolchain", record.toolchain},
                      {"build_time", record.build_time},
                      {"publish_time", text_or_null(record.publish_time)},
                      {"stacks", OrderedJson::array()}};
  for (const Stack& stack : record.stacks) {
    json["stacks"].push_back({{"cuda", stack.cuda}, {"torch", stack.torch}});
  }
  for (const RecordedWheel& wheel : record.wheels) {
    json["wheels"].push_back(wheel_to_json(wheel));
  }
  if (const auto& check = record.import_check) {
    json["import_check"] = {{"modules", check->modules}, {"driver", text_or_null(check->driver)}};
  }
  return indented_json(json) + "\n";
}

Record parse_record(std::string_view text, std::string_view place) {
  uint64_t format = 0;
  try {
    require_json_within_limits(text);
    const OrderedJson json = OrderedJson::parse(text, nullptr, false);
    if (!json.is_object()) {
      throw Error("it is not a JSON object");
    }
    format = read_count(json, "format");
    if (format <= kFormat) {
      return record_from_json(json);
    }
  } catch (const Error& error) {
    throw Error("{}: the record is damaged: {}. Restore it, or move it away to build its row again", place,
                error.what())
        .see("the-record-is-damaged");
  }
  throw Error("{}: the record has format {}, and this wheelhouse reads up to {}. Upgrade wheelhouse", place,
              format, kFormat);
}

}  // namespace wheelhouse
