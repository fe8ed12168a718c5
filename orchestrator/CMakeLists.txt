# Lowest first. A folder may use only the folders before it; tests/layers_test.py holds it to that.
set(layers os net wheel config matrix host audit source store plan launcher toolchain jobs index site compat
  executor doctor maintain install manual)

set(os_libraries fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto Threads::Threads)
set(net_libraries CURL::libcurl)
set(wheel_libraries PkgConfig::zip PkgConfig::elf PkgConfig::isal PkgConfig::lz4 PkgConfig::zstd)
set(config_libraries PkgConfig::yaml)
set(source_libraries PkgConfig::git2 PkgConfig::archive PkgConfig::xml)
set(site_libraries PkgConfig::microhttpd)
set(maintain_libraries PkgConfig::toml)

# Files are compiled a few at a time, as most of the work is the templates that they share. So two files of a layer
# cannot have a private name in common.
set(CMAKE_UNITY_BUILD ON)

set(below "")
foreach(layer IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${layer}/*.cpp")
  if(sources)
    add_library(wheelhouse_${layer} STATIC ${sources})
    target_include_directories(wheelhouse_${layer} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
    target_link_libraries(wheelhouse_${layer} PUBLIC ${below} ${${layer}_libraries})
    wheelhouse_precompile(wheelhouse_${layer} program <fmt/core.h>)
    set(below wheelhouse_${layer})
  endif()
endforeach()

wheelhouse_embed(wheelhouse_host host_scripts "${CMAKE_CURRENT_SOURCE_DIR}/host" *.py)
wheelhouse_embed(wheelhouse_audit audit_tables "${CMAKE_CURRENT_SOURCE_DIR}/audit" *.txt)
wheelhouse_embed(wheelhouse_jobs job_scripts "${CMAKE_CURRENT_SOURCE_DIR}/jobs" *.py)
wheelhouse_embed(wheelhouse_site page_files "${PROJECT_SOURCE_DIR}/pages" *)
wheelhouse_embed(wheelhouse_executor workflow_templates "${PROJECT_SOURCE_DIR}/workflows" *)
wheelhouse_embed(wheelhouse_maintain shipped_scripts "${PROJECT_SOURCE_DIR}/build_scripts" *.sh)
wheelhouse_embed(wheelhouse_maintain recipe_files "${PROJECT_SOURCE_DIR}/recipes" *)
wheelhouse_embed(wheelhouse_manual explanation_files "${CMAKE_CURRENT_SOURCE_DIR}/manual" *.yaml)
wheelhouse_embed(wheelhouse_manual manual_pages "${PROJECT_SOURCE_DIR}/docs" troubleshooting.md)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(wheelhouse ${sources})
target_link_libraries(wheelhouse PRIVATE ${below} CLI11::CLI11)
wheelhouse_precompile(wheelhouse program)
set_target_properties(wheelhouse PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
wheelhouse_embed(wheelhouse completion_scripts "${PROJECT_SOURCE_DIR}/completions" *)
set_source_files_properties(cli/command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS WHEELHOUSE_VERSION="${PROJECT_VERSION}")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^13\\.")
  # GCC 13 takes the place that Options gives each command's option for a temporary.
  target_compile_options(wheelhouse PRIVATE -Wno-dangling-reference)
endif()
