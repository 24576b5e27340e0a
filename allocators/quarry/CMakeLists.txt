file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)

# quarry_objects(NAME SOURCES...): compiled as one unit, so that the layers inline into each other.
function(quarry_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_compile_definitions(${name} PRIVATE QUARRY_VERSION="${PROJECT_VERSION}")
  # Library assertions would call the C++ runtime, and a compiler that knows malloc may turn the
  # code that implements it into a call to it.
  target_compile_options(${name} PRIVATE -O2 -U_GLIBCXX_ASSERTIONS -fno-plt -fno-builtin-malloc
    -fno-builtin-free -fsized-deallocation -falign-functions=64)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # Otherwise a prefetch for writing becomes one for reading, and the line crosses cores twice.
    target_compile_options(${name} PRIVATE -mprfchw)
  endif()
endfunction()

# quarry_malloc(NAME [DEFINITION...]): everything but operator new.
function(quarry_malloc name)
  quarry_objects(${name} ${core_sources} malloc.cpp statistics.cpp)
  target_compile_options(${name} PRIVATE -fno-exceptions -fno-rtti)
  target_compile_definitions(${name} PRIVATE ${ARGN})
endfunction()

# quarry_shared(NAME OBJECTS...): needs only libc, and has only two segments to load. It is
# initialised first, so that a forked child runs Quarry's handler before any that allocates.
function(quarry_shared name)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE ${ARGN} c gcc)
  target_link_options(${name} PRIVATE -nodefaultlibs LINKER:--as-needed,--no-undefined,-O1
    LINKER:-z,now,-z,nodelete,-z,initfirst,-z,noseparate-code,-z,norelro)
  install(TARGETS ${name} EXPORT alloclab-targets LIBRARY DESTINATION lib)
endfunction()

quarry_malloc(quarry_malloc)
quarry_objects(quarry_new new.cpp)
quarry_objects(quarry_new_weak new.cpp)
target_compile_definitions(quarry_new_weak PRIVATE QUARRY_WEAK_RUNTIME)

quarry_shared(quarry quarry_malloc quarry_new_weak)

add_library(quarry_static STATIC $<TARGET_OBJECTS:quarry_malloc> $<TARGET_OBJECTS:quarry_new>)
set_target_properties(quarry_static PROPERTIES OUTPUT_NAME quarry)
install(TARGETS quarry_static EXPORT alloclab-targets ARCHIVE DESTINATION lib)

# A program that never names malloc itself must still get this one.
target_link_options(quarry_static INTERFACE LINKER:--undefined=malloc)
target_link_options(quarry INTERFACE LINKER:--no-as-needed)

foreach(library quarry quarry_static)
  add_library(alloclab::${library} ALIAS ${library})
  target_include_directories(${library} INTERFACE
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)
endforeach()
install(FILES include/quarry.h DESTINATION include)

if(ALLOCLAB_HARNESS OR ALLOCLAB_TESTS)
  quarry_malloc(quarry_malloc_checked QUARRY_CHECKED=1)
  quarry_shared(quarry-checked quarry_malloc_checked quarry_new_weak)
endif()

if(ALLOCLAB_HARNESS)
  # The ablations are separate builds, so that the real library has no switches to read.
  foreach(idea bump small_runs prefault huge_pages small_start class_map remap cache checks)
    string(REPLACE _ - name ${idea})
    quarry_malloc(quarry_malloc_no_${idea} QUARRY_WITHOUT=${idea})
    quarry_shared(quarry-no-${name} quarry_malloc_no_${idea} quarry_new_weak)
  endforeach()
  quarry_shared(quarry-with-runtime quarry_malloc quarry_new_weak stdc++)
  target_link_options(quarry-with-runtime PRIVATE LINKER:--no-as-needed)

  # quarry_metered(NAME): an instrumented build, which counts with meter/NAME.cpp.
  function(quarry_metered name)
    quarry_malloc(quarry_malloc_${name} QUARRY_METERED)
    quarry_objects(quarry_meter_${name} meter/${name}.cpp)
    target_compile_definitions(quarry_meter_${name} PRIVATE QUARRY_METERED)
    target_compile_options(quarry_meter_${name} PRIVATE -fno-exceptions)
    quarry_shared(quarry-${name} quarry_malloc_${name} quarry_meter_${name})
  endfunction()

  quarry_metered(times)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    quarry_metered(lines)
    target_compile_options(quarry_malloc_lines PRIVATE -fsanitize=thread
      --param=tsan-instrument-func-entry-exit=0)
  endif()
endif()
