add_executable(exec_launcher launcher.cpp tracer.cpp)
add_library(exec_witness MODULE witness.cpp)
add_library(exec_forwarder MODULE forwarder.cpp redirect.cpp ../worker/bound_malloc.cpp)

foreach(helper launcher witness forwarder)
  target_link_libraries(exec_${helper} PRIVATE alloclab_harness_headers)
  target_compile_options(exec_${helper} PRIVATE -fno-builtin -fvisibility=hidden -ffunction-sections)
  target_link_options(exec_${helper} PRIVATE LINKER:--gc-sections LINKER:--no-undefined)
  alloclab_without_runtime(exec_${helper})
  alloclab_helper(exec_${helper} ${helper})
endforeach()

# It starts once for each sample, and the dynamic loader would be a third of its cost.
include(CheckLinkerFlag)
check_linker_flag(CXX -static ALLOCLAB_HAS_STATIC_LIBC)
if(ALLOCLAB_HAS_STATIC_LIBC)
  target_link_options(exec_launcher PRIVATE -static)
  target_link_libraries(exec_launcher PRIVATE gcc_eh c)
endif()

# It loads into every measured process, where each mapping and relocation takes time.
target_link_options(exec_witness PRIVATE -nostartfiles LINKER:-z,noseparate-code LINKER:-z,norelro)

# The address that the forwarder takes of one of its functions must be that of its own.
target_link_options(exec_forwarder PRIVATE LINKER:-Bsymbolic-functions)
target_compile_options(exec_forwarder PRIVATE -fsized-deallocation)
