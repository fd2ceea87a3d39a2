# How the folders of kernels are built.

# Makes the library `target` of a folder.
#
#   SOURCES    are for every build.
#   CPU        are only for a CPU.
#   GPU        are a GPU's kernels. A build for a CPU compiles them only for the tests, which play their lanes in turn.
#   LIBRARIES  are the folders that it uses.
#
# nvcc reads each source's headers three times, and in most folders the host only plans and launches. So for a GPU
# such a folder is one source, whose host code is lightly optimised. HOST_WORKS is for a folder whose SOURCES loop
# over data on the host, and so stay apart.
function(crunch_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 folder "HOST_WORKS" "" "SOURCES;CPU;GPU;LIBRARIES")
  add_library(${target} STATIC ${folder_SOURCES})
  target_link_libraries(${target} PUBLIC ${folder_LIBRARIES})
  set(targets ${target})
  if(NOT Kokkos_ENABLE_CUDA)
    target_sources(${target} PRIVATE ${folder_CPU})
  endif()

  if(Kokkos_ENABLE_CUDA AND NOT folder_HOST_WORKS)
    target_sources(${target} PRIVATE ${folder_GPU})
    set_target_properties(${target} PROPERTIES CRUNCH_OPTIMISATION -O1)
  elseif(folder_GPU)
    add_library(${target}_gpu OBJECT EXCLUDE_FROM_ALL ${folder_GPU})
    target_link_libraries(${target}_gpu PRIVATE crunch_team)
    list(APPEND targets ${target}_gpu)
    if(Kokkos_ENABLE_CUDA)
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_gpu>)
    endif()
  endif()

  foreach(own IN LISTS targets)
    target_include_directories(${own} PRIVATE ${PROJECT_BINARY_DIR}/lib)
    target_compile_definitions(${own} PRIVATE CRUNCH_KOKKOS_DECLARED_ONLY)
  endforeach()
endfunction()

# Sets `sources` to the parts of a source that is divided by CRUNCH_IN_PART, so that nvcc can compile them side by
# side. For a CPU it is the source itself.
function(crunch_in_parts sources source parts)
  if(NOT Kokkos_ENABLE_CUDA)
    set(${sources} ${source} PARENT_SCOPE)
    return()
  endif()
  cmake_path(GET source STEM stem)
  math(EXPR last "${parts} - 1")
  foreach(part RANGE ${last})
    set(file ${CMAKE_CURRENT_BINARY_DIR}/${stem}_${part}.cpp)
    file(CONFIGURE OUTPUT ${file}
         CONTENT "#define CRUNCH_ONLY_PART ${part}\n#include \"${CMAKE_CURRENT_SOURCE_DIR}/${source}\"\n")
    set_source_files_properties(${file} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    list(APPEND files ${file})
  endforeach()
  set(${sources} ${files} PARENT_SCOPE)
endfunction()

# Gives a CPU's sources options of their own, except for clang-tidy, which would then read their headers once more.
function(crunch_tune options)
  if(NOT Kokkos_ENABLE_CUDA AND NOT CMAKE_UNITY_BUILD)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${options}")
  endif()
endfunction()
