#include "config/schema.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace wheelhouse {
namespace {

using Json = nlohmann::ordered_json;

// What values.cpp accepts. The reader takes a scalar as the text that was typed, so where an editor sees a
// number or a boolean, as in `ref: 2.10`, that must pass too.
constexpr std::string_view kValueKinds = R"json({
  "line": {"type": ["string", "number", "boolean"], "pattern": "^\\s*\\S[^\\x00-\\x1f\\x7f]*\\s*$"},
  "boolean": {"anyOf": [{"enum": [true, false, 1, 0]}, {"type": "string", "pattern":
    "^\\s*([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Yy]([Ee][Ss])?|[Nn][Oo]?|[Oo]([Nn]|[Ff][Ff])|[01])\\s*$"}]},
  "count": {"type": ["integer", "string"], "minimum": 1, "maximum": 1000000,
    "pattern": "^\\s*0*([1-9][0-9]{0,5}|1000000)\\s*$"},
  "count_or_auto": {"anyOf": [{"$ref": "#/definitions/count"}, {"const": "auto"},
    {"type": "string", "pattern": "^\\s*[Aa][Uu][Tt][Oo]\\s*$"}]},
  "duration": {"type": ["string", "number"], "exclusiveMinimum": 0,
    "pattern": "^\\s*(?=[0.]*[1-9])[0-9]*\\.?[0-9]*([Ee][-+]?[0-9]+)?[smhd]?\\s*$"},
  "arch": {"enum": ["x86_64", "aarch64", "ppc64le", "riscv64", "s390x"]},
  "tag_scheme": {"enum": ["python", "stack"]},
  "manylinux": {"anyOf": [{"enum": [false, 217, 228, 234, 2.17, 2.28, 2.34]}, {"type": "string", "pattern":
    "^\\s*(2[._](17|28|34)|[Ff][Aa][Ll][Ss][Ee]|[Nn][Oo]|[Oo][Ff][Ff])\\s*$"}]},
  "major_minor": {"type": ["string", "number"], "minimum": 0, "pattern": "^\\s*[0-9]+\\.[0-9]+\\s*$"},
  "cuda_version": {"type": ["string", "number"], "minimum": 0, "pattern": "^\\s*[0-9]+(\\.[0-9]+){1,2}\\s*$"},
  "torch_version": {"type": ["string", "number"], "minimum": 0,
    "pattern": "^\\s*[0-9]+\\.[0-9]+([._+AaBbCcDdPpRr-][0-9A-Za-z._+-]*)?\\s*$"},
  "version_or_empty": {"type": ["string", "number"], "minimum": 0, "pattern":
    "^\\s*([Vv]?([0-9]+!)?[0-9]+([._+AaBbCcDdPpRr-][0-9A-Za-z._+-]*)?)?\\s*$"},
  "gpu_list": {"type": ["string", "number"], "minimum": 3, "pattern":
    "^[;,\\s]*(0*([3-9]|[1-9][0-9])\\.?[0-9][af]?(\\+?[Pp][Tt][Xx])?([;,\\s]+|$))*$"},
  "plain_gpu": {"type": ["string", "number"], "minimum": 3, "pattern": "^\\s*0*([3-9]|[1-9][0-9])\\.?[0-9]\\s*$"},
  "ptx_sources": {"type": ["object", "array"], "maxItems": 0,
    "propertyNames": {"$ref": "#/definitions/plain_gpu"}, "additionalProperties": {"$ref": "#/definitions/plain_gpu"}},
  "package": {"type": ["string", "number", "boolean"], "minimum": 0,
    "pattern": "^\\s*[0-9A-Za-z]([0-9A-Za-z._-]*[0-9A-Za-z])?\\s*$"},
  "module": {"type": ["string", "boolean"], "pattern": "^\\s*[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)*\\s*$"},
  "script": {"type": ["string", "number", "boolean"], "pattern": "^\\s*(?!/|(.*/)?\\.\\.(/|$))[\\w./+-]+\\s*$"},
  "inner_path": {"allOf": [{"$ref": "#/definitions/line"}], "pattern": "^(?!/|~/|\\.\\.(/|$))[^\\\\]*$"},
  "runner_label": {"allOf": [{"$ref": "#/definitions/line"}], "pattern": "^[^,]*$"},
  "remote": {"allOf": [{"$ref": "#/definitions/line"}], "minimum": 0, "pattern": "^[^-]"},
  "git_ref": {"allOf": [{"$ref": "#/definitions/remote"}], "pattern": "^\\s*[^ \\\\?*\\[~^:]+\\s*$"},
  "secret_name": {"type": ["string", "boolean"],
    "pattern": "^\\s*(?![Gg][Ii][Tt][Hh][Uu][Bb]_)[A-Za-z_]\\w*\\s*$"},
  "bucket": {"type": "string", "pattern": "^\\s*s3://[0-9A-Za-z][\\w./-]*\\s*$"},
  "site_url": {"type": "string", "pattern": "^\\s*(https?|file)://[\\w%+./:\\[\\]~-]+\\s*$"},
  "torch_index": {"type": "string", "pattern": "^(?=.*://)([^{}]|\\{cuda\\})*$"},
  "environment": {"type": ["object", "array"], "maxItems": 0,
    "propertyNames": {"pattern": "^[A-Za-z_]\\w*$"},
    "additionalProperties": {"type": ["string", "number", "boolean", "null"]}},
  "hashes": {"type": ["object", "array"], "maxItems": 0, "propertyNames": {"$ref": "#/definitions/arch"},
    "additionalProperties": {"type": ["string", "number", "null"], "pattern": "^\\s*([0-9A-Fa-f]{64})?\\s*$"}},
  "partitions": {"anyOf": [{"$ref": "#/definitions/line"}, {"type": "object",
    "propertyNames": {"$ref": "#/definitions/arch"}, "additionalProperties": {"$ref": "#/definitions/line"}}]},
  "sbatch_option": {"type": "string", "pattern": "^\\s*--[a-z][a-z-]*(=[^\\x00-\\x1f\\x7f]*)?\\s*$"},
  "components": {"type": ["object", "array"], "maxItems": 0,
    "propertyNames": {"allOf": [{"$ref": "#/definitions/package"}], "not": {"const": "all"}},
    "additionalProperties": {"$ref": "#/definitions/component"}},
  "overrides": {"type": ["object", "array"], "maxItems": 0,
    "propertyNames": {"$ref": "#/definitions/arch"},
    "additionalProperties": {"anyOf": [{"type": "null"}, {"$ref": "#/definitions/settings"}]}}
})json";

// Overrides may supply the builder and the path, so only a component without any must have them itself.
constexpr std::string_view kComponentRules = R"json([
  {"anyOf": [{"properties": {"url": {"type": "null"}}}, {"properties": {"sdist": {"type": "null"}}}]},
  {"if": {"properties": {"arch_overrides": {"type": "null"}}},
   "then": {"required": ["builder"], "properties": {"builder": {"not": {"type": "null"}}},
     "not": {"properties": {"url": {"type": "null"}, "sdist": {"type": "null"}, "path": {"type": "null"}}}}}
])json";

std::string_view kind_of(const Key& key) {
  if (!key.kind.empty()) {
    return key.kind;
  }
  if (key.shape == Shape::boolean) {
    return "boolean";
  }
  return key.shape == Shape::number ? "count" : "line";
}

/// The forms that the key's value may have, as JSON with commas between them.
std::string forms_of(const Key& key) {
  std::string value = fmt::format(R"({{"$ref": "#/definitions/{}"}})", kind_of(key));
  switch (key.shape) {
    case Shape::texts:
      return fmt::format(R"({0}, {{"type": "array", "items": {0}{1}}})", value,
                         key.name == "runs_on" ? R"(, "minItems": 1)" : "");
    case Shape::maps:
      return fmt::format(R"({{"type": "array", "minItems": 1, "items": {}}})", value);
    case Shape::anything:
      return key.kind.empty() ? "{}" : value;
    default:
      return value;
  }
}

Json schema_of_map(const Keys& keys) {
  Json map = Json::parse(R"({"type": "object", "additionalProperties": false})");
  for (const Key& key : keys) {
    Json& property = map["properties"][std::string(key.name)];
    property["description"] = fmt::format("{} is {}.", key.name, key.meaning);
    property["anyOf"] =
        Json::parse(fmt::format("[{}{}]", forms_of(key), key.is_required() ? "" : R"(, {"type": "null"})"));
    if (key.is_required()) {
      map["required"].push_back(std::string(key.name));
    }
  }
  return map;
}

}  // namespace

std::string json_schema() {
  Json schema = Json::parse(R"({"$schema": "http://json-schema.org/draft-07/schema#",
      "title": "versions.yaml of wheelhouse", "patternProperties": {"^x-": {}}})");
  schema.update(schema_of_map(top_level_keys()));
  Json& definitions = schema["definitions"];
  for (const auto& [name, keys] : {std::pair{"target", &target_keys()},
                                   {"component", &component_keys()},
                                   {"settings", &setting_keys()},
                                   {"github", &github_keys()},
                                   {"program", &program_keys()},
                                   {"slurm", &slurm_keys()},
                                   {"index", &index_keys()},
                                   {"default_world", &default_world_keys()}}) {
    definitions[name] = schema_of_map(*keys);
  }
  definitions["component"]["allOf"] = Json::parse(kComponentRules);
  definitions.update(Json::parse(kValueKinds));
  return schema.dump(2);
}

}  // namespace wheelhouse
