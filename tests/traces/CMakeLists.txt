# Compiled again here, so that the sanitizers see inside the code that reads untrusted files.
set(reading inputs/trace.cpp inputs/trace_format.cpp inputs/trace_reader.cpp inputs/script_writer.cpp)
list(TRANSFORM reading PREPEND ${PROJECT_SOURCE_DIR}/workloads/)
list(APPEND reading ${PROJECT_SOURCE_DIR}/harness/driver/subjects/trace/trace_summary.cpp fuzz_trace.cpp)
set(libraries alloclab_harness_headers fmt::fmt PkgConfig::zstd PkgConfig::xxhash)

file(GLOB replay CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/workloads/replay/*.cpp)
alloclab_test(trace_tests SANITIZE address,undefined LINK ${libraries} alloclab_support SOURCES
  trace_test.cpp ${reading} ${replay} ${PROJECT_SOURCE_DIR}/workloads/inputs/trace_writer.cpp)
target_compile_definitions(trace_tests PRIVATE _GLIBCXX_ASSERTIONS)

# On request: docs/reference/architecture.md has the commands.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(trace_fuzzer EXCLUDE_FROM_ALL ${reading})
  target_link_libraries(trace_fuzzer PRIVATE ${libraries} alloclab_test_headers)
  target_compile_definitions(trace_fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(trace_fuzzer PRIVATE -g1 -O1 -fsanitize=fuzzer,address,undefined
                                              -fno-sanitize-recover=all)
  target_link_options(trace_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
endif()

# Programs for the command line tests to record.
function(alloclab_recorded_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_options(${name} PRIVATE -O0 -fno-builtin -fsized-deallocation)
endfunction()
alloclab_recorded_program(recorded recorded.cpp)
alloclab_recorded_program(recorded_own_new recorded_own_new.cpp)
