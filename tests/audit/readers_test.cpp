#include "fuzz/readers.hpp"

#include <gtest/gtest.h>
#include <lz4.h>
#include <zip.h>
#include <zstd.h>

#include <random>

#include "audit/symbol_names.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/temporary_folder.hpp"

namespace wheelhouse {
namespace {

using namespace std::string_literals;

std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

/// Damaged copies must be read or refused, and both must happen.
void expect_survives_damage(const std::string& sound, size_t (*read)(std::string_view)) {
  ASSERT_GT(read(sound), 0U);
  constexpr unsigned rounds = 2000;
  unsigned refused = 0;
  for (unsigned seed = 0; seed < rounds; ++seed) {
    std::mt19937 random = seeded(seed);
    std::vector<char> bytes(sound.begin(),
                            sound.end() - static_cast<int>(seed % 8 == 0 ? random() % sound.size() : 0));
    for (unsigned change = 0; change <= seed % 6; ++change) {
      bytes[random() % bytes.size()] = static_cast<char>(seed % 2 == 0 ? random() : 0xff);
    }
    try {
      read({bytes.data(), bytes.size()});
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0U);
  EXPECT_LT(refused, rounds);
}

std::string zip_of(const std::string& content) {
  const TemporaryFolder folder;
  zip_t* archive = zip_open((folder / "a.zip").c_str(), ZIP_CREATE, nullptr);
  zip_file_add(archive, "RECORD", zip_source_buffer(archive, content.data(), content.size(), 0), 0);
  zip_close(archive);
  return read_file(folder / "a.zip");
}

template <typename Value>
void put(std::string& bytes, size_t offset, Value value) {
  bytes.replace(offset, sizeof value, reinterpret_cast<const char*>(&value), sizeof value);
}

std::string fatbin_of(const std::string& cubin, uint32_t arch, uint64_t flags) {
  std::string payload(ZSTD_compressBound(cubin.size()) + 64, '\0');
  if (flags == 0x8000) {
    payload.resize(ZSTD_compress(payload.data(), payload.size(), cubin.data(), cubin.size(), 1));
  } else if (flags == 0x2000) {
    payload.resize(LZ4_compress_default(cubin.data(), payload.data(), static_cast<int>(cubin.size()),
                                        static_cast<int>(payload.size())));
  } else {
    payload = cubin;
  }
  std::string headers(16 + 64, '\0');
  put<uint64_t>(headers, 0, 0x0010'0001'BA55ED50);
  put<uint64_t>(headers, 8, 64 + payload.size());
  put<uint64_t>(headers, 16, 0x00000040'0101'0002);
  put<uint64_t>(headers, 16 + 8, payload.size());
  put<uint32_t>(headers, 16 + 16, payload.size());
  put(headers, 16 + 28, arch);
  put(headers, 16 + 40, flags);
  put<uint64_t>(headers, 16 + 56, cubin.size());
  return headers + payload;
}

TEST(ZipReader, GivesBackWhatWasPutIn) {
  for (const size_t size : {0, 1, 262143, 262144, 262145, 700000}) {
    std::mt19937 random = seeded(size);
    std::string content(size, '\0');
    std::ranges::generate(content, [&] { return static_cast<char>(random() % 200); });
    const TemporaryFolder folder;
    write_file(folder / "a.zip", zip_of(content));
    EXPECT_TRUE(ZipReader(folder / "a.zip").read("RECORD") == content) << size;
  }
}

TEST(ZipReader, SurvivesDamage) {
  expect_survives_damage(zip_of(std::string(200, 'a') + ",sha256=b,3\n"), exercise::zip);
}

TEST(ElfFile, SurvivesDamage) {
  const TemporaryFolder folder;
  write_file(folder / "a.c", "int puts(const char*); int f(void) { return puts(\"a\"); }");
  output_of({.arguments = {"cc", "-shared", "-fPIC", "-s", "-Wl,--default-symver,-z,noseparate-code", "a.c"},
             .folder = folder.path()});
  expect_survives_damage(read_file(folder / "a.out"), exercise::elf);
}

TEST(Fatbin, CountsCodeAndNotStubsWhateverThePaddingAndCompression) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random = seeded(seed);
    std::string bytes;
    GpuCodeCounts expected;
    for (const uint64_t flags : {0, 0x2000, 0x8000, 0x2000, 0x8000}) {
      const int major = 8 + static_cast<int>(random() % 3);
      const bool has_code = random() % 2 == 0;
      const std::string cubin =
          std::string(random() % 20000, 'x') + (has_code ? "\0.text.kernel"s : "\0.symtab"s);
      bytes += fatbin_of(cubin, major * 10, flags) + std::string(random() % 3 * 8, '\0');
      if (has_code) {
        ++expected[{GpuCodeKind::cubin, {major, 0}}];
      }
    }
    EXPECT_EQ(read_fatbins(bytes).counts, expected) << seed;
  }
}

TEST(Fatbin, SurvivesDamage) {
  const std::string cubin = "some section names\0.text.kernel"s;
  expect_survives_damage(
      fatbin_of(cubin, 80, 0) + fatbin_of(cubin, 90, 0x2000) + fatbin_of(cubin, 100, 0x8000),
      exercise::fatbin);
}

TEST(GpuCode, RunsWhereCudaSaysItDoes) {
  const auto gpus_for = [](GpuCodeKind kind, const char* arch) {
    std::vector<GpuRequest> gpus = parse_gpu_list("7.5 8.0 8.6 8.7 8.9 9.0 10.0 10.3 12.0 12.1");
    const GpuCode code{kind, parse_gpu_list(arch).front().arch};
    std::erase_if(gpus, [&](const GpuRequest& gpu) { return !code.runs_on(gpu.arch); });
    return format_gpu_list(gpus);
  };
  EXPECT_EQ(gpus_for(GpuCodeKind::cubin, "8.0"), "8.0;8.6;8.7;8.9");
  EXPECT_EQ(gpus_for(GpuCodeKind::cubin, "8.7"), "8.7");
  EXPECT_EQ(gpus_for(GpuCodeKind::cubin, "10.0a"), "10.0");
  EXPECT_EQ(gpus_for(GpuCodeKind::cubin, "10.0f"), "10.0;10.3");
  EXPECT_EQ(gpus_for(GpuCodeKind::cubin, "12.1f"), "12.1");
  EXPECT_EQ(gpus_for(GpuCodeKind::ptx, "10.3"), "10.3;12.0;12.1");
  EXPECT_EQ(gpus_for(GpuCodeKind::ptx, "9.0a"), "9.0");
  EXPECT_EQ(gpus_for(GpuCodeKind::ptx, "10.0f"), "10.0;10.3");
}

TEST(Demangle, LeavesANameThatWouldExplode) {
  std::string name = "_Z1f1pIiiE";
  for (const char earlier : "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"s) {
    name += fmt::format("S_IS{0}_S{0}_E", earlier);
  }
  EXPECT_EQ(demangle(name), name);
  EXPECT_EQ(demangle("_Z1f1pIiiES_IS0_S0_E"), "f(p<int, int>, p<p<int, int>, p<int, int> >)");
}

}  // namespace
}  // namespace wheelhouse
