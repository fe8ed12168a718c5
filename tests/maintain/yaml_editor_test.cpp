#include "maintain/yaml_editor.hpp"

#include <gmock/gmock.h>

#include "maintain/yaml_writer.hpp"
#include "os/text.hpp"
#include "support/errors.hpp"

namespace wheelhouse {
namespace {

using testing::HasSubstr;

struct Case {
  std::string before;
  std::string after;
};

std::string with_ref(const std::string& text, const std::string& ref = "v2") {
  YamlEditor editor(text, "versions.yaml");
  editor.set({"c", "ref"}, ref);
  return editor.bytes();
}

std::string with_component(const std::string& text) {
  YamlEditor editor(text, "versions.yaml");
  editor.append({"c"}, yaml_map("new", {yaml_scalar("ref", "1.10"), yaml_boolean("portable", true)}));
  return editor.bytes();
}

std::string with_entry(const std::string& text) {
  YamlEditor editor(text, "versions.yaml");
  editor.append({"m"}, yaml_map("", {yaml_scalar("a", "x"), yaml_scalar("b", "z")}));
  return editor.bytes();
}

TEST(YamlEditor, ReplacesAValueAndNothingElse) {
  const std::vector<Case> cases = {
      {"c:\n  ref:   v1   # v1\n", "c:\n  ref:   v2   # v1\n"},
      {"c:\n  ref: 'v''1'", "c:\n  ref: 'v2'"},
      {"c:\n  \"ref\" : \"v\\\"1\"\n", "c:\n  \"ref\" : \"v2\"\n"},
      {"c:\n  ref:\n    # why\n    v1\n", "c:\n  ref:\n    # why\n    v2\n"},
      {"c: {né: é, ref: v1}\n", "c: {né: é, ref: v2}\n"},
      {"c:\n  ref: &unused !!str v1\n", "c:\n  ref: &unused !!str v2\n"},
      {R"({"c":{"ref":1.5,"k":1}})", R"({"c":{"ref":"v2","k":1}})"},
      {"x: &v v1\nc:\n  ref: *v # shared\n", "x: &v v1\nc:\n  ref: v2 # shared\n"},
      {"x: &d\n  ref: v1\nc:\n  <<: *d\nk: 1\n", "x: &d\n  ref: v1\nc:\n  <<: *d\n  ref: v2\nk: 1\n"},
      {"x: &d {ref: v1}\nc: {<<: *d}\n", "x: &d {ref: v1}\nc: {<<: *d, ref: v2}\n"},
  };
  for (const auto& [before, after] : cases) {
    EXPECT_EQ(with_ref(before), after);
  }
}

TEST(YamlEditor, QuotesWhatAnotherReaderWouldChange) {
  for (const std::string ref :
       {"1.10", "0123456", "1234e56", "no", "true", "NULL", "a#b", "*x", "0x1f", "2024-01-02"}) {
    EXPECT_EQ(with_ref("c: {ref: v1}", ref), "c: {ref: \"" + ref + "\"}");
  }
  for (const std::string ref : {"1.5", "1.10.0", "release/2.8", "15f13e50"}) {
    EXPECT_EQ(with_ref("c: {ref: v1}", ref), "c: {ref: " + ref + "}");
  }
}

TEST(YamlEditor, RefusesToChangeWhatIsShared) {
  EXPECT_THAT(
      error_of([] { with_ref("c:\n  ref: &v v1\nd:\n  ref: *v\n"); }),
      HasSubstr("versions.yaml:2:8: this cannot be edited safely, as it would also change d.ref. Nothing "
                "was changed; set c.ref to v2 by hand"));
  EXPECT_THAT(error_of([] { with_ref("d: &d {ref: v1}\nc: *d\n"); }), HasSubstr("would also change d.ref"));
  EXPECT_THAT(error_of([] { with_ref("c: &c {ref: v1}\nd: {<<: *c}\n"); }),
              HasSubstr("would also change d.ref"));
  EXPECT_THAT(error_of([] { with_entry("x: &m [{a: 1}]\nm: *m\n"); }), HasSubstr("would also change x"));
}

TEST(YamlEditor, RefusesWhatItCannotFollowOrWrite) {
  EXPECT_THAT(error_of([] { with_ref("c:\n  ref: >-\n    v1\n"); }), HasSubstr("a rare form of YAML"));
  EXPECT_THAT(error_of([] { with_ref("c: {ref: v1}", "a\nb: c"); }), HasSubstr("not one line"));
}

TEST(YamlEditor, AddsAKeyInTheMannerOfItsNeighbours) {
  const std::string block = "  new:\n    ref: \"1.10\"\n    portable: true";
  const std::vector<Case> cases = {
      {"c:\n  a:\n    k: 1\n  b:\n    k: 1", "c:\n  a:\n    k: 1\n  b:\n    k: 1\n" + block},
      {"c:\n  a:\n    k: 1\n    # k: 2\n\n# next\nz: 1\n",
       "c:\n  a:\n    k: 1\n    # k: 2\n\n" + block + "\n\n# next\nz: 1\n"},
      {"c:\n  a:\n    k: |\n      x\n      # y\n...\n",
       "c:\n  a:\n    k: |\n      x\n      # y\n\n" + block + "\n...\n"},
      {"c:\n    a:\n        k: '1'\n",
       "c:\n    a:\n        k: '1'\n\n    new:\n        ref: '1.10'\n        portable: true\n"},
      {"c:\n  a: { k: 1 }\n", "c:\n  a: { k: 1 }\n  new: { ref: \"1.10\", portable: true }\n"},
      {"c: {}  # none\nz: 1\n", "c:  # none\n" + block + "\nz: 1\n"},
      {"c: # none\nz: 1\n", "c: # none\n" + block + "\nz: 1\n"},
      {"c: ~", "c:\n" + block},
      {"c:", "c:\n" + block},
      {"z: 1\n", "z: 1\n\nc:\n" + block + "\n"},
      {"c: {a: {k: it's}}\n", "c: {a: {k: it's}, new: {ref: \"1.10\", portable: true}}\n"},
      {"c: {\n  a: {k: '}'}, # ]\n}\n",
       "c: {\n  a: {k: '}'}, # ]\n  new: {ref: '1.10', portable: true},\n}\n"},
      {R"({"c": null})", R"({"c": {"new": {"ref": "1.10", "portable": true}}})"},
      {R"({"z":"a,]"})", R"({"z":"a,]", "c": {"new": {"ref": "1.10", "portable": true}}})"},
      {"{\n  \"c\": {}\n}",
       "{\n  \"c\": {\n    \"new\": {\n      \"ref\": \"1.10\",\n      \"portable\": true\n    }\n  }\n}"},
  };
  for (const auto& [before, after] : cases) {
    EXPECT_EQ(with_component(before), after);
  }
}

TEST(YamlEditor, AddsAnItemInTheMannerOfItsNeighbours) {
  const std::vector<Case> cases = {
      {"m:\n- a: 1\n  b: 2\nz: 1\n", "m:\n- a: 1\n  b: 2\n- a: x\n  b: z\nz: 1\n"},
      {"m:\n  -   a: 1\n\n  -   a: 2\n", "m:\n  -   a: 1\n\n  -   a: 2\n\n  -   a: x\n      b: z\n"},
      {"m: &m\n  - &e {a: 1} # one\n", "m: &m\n  - &e {a: 1} # one\n  - {a: x, b: z}\n"},
      {"x: &e {a: 1}\nm:\n  - *e\n", "x: &e {a: 1}\nm:\n  - *e\n  - {a: x, b: z}\n"},
      {"m: [\n  {a: 1} # one\n]\n", "m: [\n  {a: 1}, # one\n  {a: x, b: z}\n]\n"},
      {"m: [{a: 1},\n    {a: 2}]\n", "m: [{a: 1},\n    {a: 2},\n    {a: x, b: z}]\n"},
  };
  for (const auto& [before, after] : cases) {
    EXPECT_EQ(with_entry(before), after);
  }
}

TEST(YamlEditor, KeepsLineEndsAndTheByteOrderMark) {
  for (const std::string end : {"\r\n", "\r"}) {
    const auto dressed = [&](const char* text) { return "\xEF\xBB\xBF" + replace_all(text, "\n", end); };
    EXPECT_EQ(with_entry(dressed("m:\n- a: 1\nz: 1")), dressed("m:\n- a: 1\n- a: x\n  b: z\nz: 1"));
    EXPECT_EQ(with_entry(dressed("m:\n- a: 1")), dressed("m:\n- a: 1\n- a: x\n  b: z"));
  }
  EXPECT_EQ(with_ref("z: 1\r\nc:\n  ref: v1\r\n"), "z: 1\r\nc:\n  ref: v2\r\n");
}

}  // namespace
}  // namespace wheelhouse
