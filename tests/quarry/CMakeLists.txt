set(quarry_folder ${PROJECT_SOURCE_DIR}/allocators/quarry)
file(GLOB core_sources CONFIGURE_DEPENDS ${quarry_folder}/core/*.cpp)

# The sanitizers keep malloc for themselves, so these call Quarry's core by its own names.
function(quarry_core_test name sanitizers)
  alloclab_test(${name} SOURCES ${ARGN} ${core_sources} SANITIZE ${sanitizers})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${name} PRIVATE ${quarry_folder})
  target_compile_definitions(${name} PRIVATE QUARRY_CHECKED=1)
endfunction()

quarry_core_test(quarry_address address,undefined bets_test.cpp free_list_test.cpp model_test.cpp
  policy_test.cpp repeats_test.cpp threads_test.cpp)
quarry_core_test(quarry_thread thread threads_test.cpp)

# Programs for tests/cli/test_quarry.py, which runs them with Quarry preloaded or linked in.
function(quarry_test_program name)
  set_target_properties(${name} PROPERTIES PREFIX "" UNITY_BUILD ON
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # Otherwise the compiler removes calls whose blocks go unused.
  target_compile_options(${name} PRIVATE -O1 -fno-builtin)
endfunction()

file(GLOB scenario_sources CONFIGURE_DEPENDS scenarios/*.cpp)
add_library(quarry_scenario_objects OBJECT ${scenario_sources})
add_executable(quarry_scenarios)
target_link_libraries(quarry_scenarios PRIVATE quarry_scenario_objects quarry_early)
add_executable(quarry_scenarios_static)
target_link_libraries(quarry_scenarios_static PRIVATE quarry_scenario_objects quarry_early
  alloclab::quarry_static)
add_library(quarry_early SHARED programs/early.cpp)

add_executable(quarry_operators programs/operators.cpp)
add_executable(quarry_operators_static programs/operators.cpp)
target_link_libraries(quarry_operators_static PRIVATE alloclab::quarry_static -static)
add_library(quarry_operators_plugin MODULE programs/operators.cpp)
add_executable(quarry_replaced programs/replaced.cpp)
add_executable(quarry_replaced_static programs/replaced.cpp)
target_link_libraries(quarry_replaced_static PRIVATE alloclab::quarry_static)
add_executable(quarry_locked programs/locked.cpp)
add_executable(quarry_stalled programs/stalled.cpp)
set_target_properties(quarry_stalled PROPERTIES ENABLE_EXPORTS ON)
add_library(quarry_large_pages MODULE programs/large_pages.cpp)

foreach(name scenario_objects scenarios scenarios_static early operators operators_static
             operators_plugin replaced replaced_static locked stalled large_pages)
  quarry_test_program(quarry_${name})
endforeach()
# Clang declares the sized operators only on request, and GCC warns if just the others are replaced.
foreach(name operators operators_static operators_plugin replaced replaced_static)
  target_compile_options(quarry_${name} PRIVATE -fsized-deallocation
    $<$<CXX_COMPILER_ID:GNU>:-Wno-sized-deallocation>)
endforeach()
