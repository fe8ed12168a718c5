# The readers are compiled again, with coverage. Without clang they are only checked to compile.
if(NOT WHEELHOUSE_FUZZ)
  add_library(fuzzer OBJECT fuzzer.cpp)
  target_include_directories(fuzzer PRIVATE ..)
  target_compile_definitions(fuzzer PRIVATE WHEELHOUSE_READER=zip)
  target_link_libraries(fuzzer PRIVATE wheelhouse_matrix)
  add_executable(describe_names describe_names.cpp)
  target_link_libraries(describe_names PRIVATE wheelhouse_wheel)
  target_compile_options(fuzzer PRIVATE -O0)
  target_compile_options(describe_names PRIVATE -O0)
  return()
endif()

# Whole folders, so that a new file cannot be forgotten.
set(program "${PROJECT_SOURCE_DIR}/orchestrator")
file(GLOB readers CONFIGURE_DEPENDS "${program}/os/*.cpp" "${program}/net/*.cpp" "${program}/wheel/*.cpp"
  "${program}/config/*.cpp" "${program}/matrix/*.cpp")
add_library(fuzzed_readers STATIC ${readers})
target_include_directories(fuzzed_readers PUBLIC .. "${program}")
target_compile_options(fuzzed_readers PUBLIC -fsanitize=fuzzer-no-link)
target_link_libraries(fuzzed_readers PUBLIC fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto
  CURL::libcurl PkgConfig::elf PkgConfig::isal PkgConfig::lz4 PkgConfig::yaml PkgConfig::zip PkgConfig::zstd)

foreach(reader IN ITEMS config elf fatbin version wheel_name zip)
  add_executable(fuzz_${reader} fuzzer.cpp)
  target_compile_definitions(fuzz_${reader} PRIVATE WHEELHOUSE_READER=${reader})
  target_link_libraries(fuzz_${reader} PRIVATE fuzzed_readers)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()
