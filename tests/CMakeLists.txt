# One program holds the tests of all kernels, and each folder adds its own.
add_executable(crunch-kernel-tests team/kokkos.cpp team/main.cpp)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_team doctest::doctest)

# WITH_KOKKOS is for tests that use more of Kokkos than its declarations, which nvcc is slow to read.
function(crunch_add_kernel_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 tests "WITH_KOKKOS" "" "SOURCES;LIBRARIES")
  add_library(crunch_${folder}_tests OBJECT ${tests_SOURCES})
  target_include_directories(crunch_${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(crunch_${folder}_tests PUBLIC ${tests_LIBRARIES} doctest::doctest)
  target_link_libraries(crunch-kernel-tests PRIVATE crunch_${folder}_tests)
  if(NOT tests_WITH_KOKKOS)
    target_compile_definitions(crunch_${folder}_tests PRIVATE CRUNCH_KOKKOS_DECLARED_ONLY)
  endif()
  if(TARGET crunch_${folder}_gpu AND NOT Kokkos_ENABLE_CUDA)
    target_link_libraries(crunch-kernel-tests PRIVATE crunch_${folder}_gpu)
  endif()
  add_test(NAME ${folder} COMMAND crunch-kernel-tests --source-file=*/${folder}/*)
endfunction()

add_subdirectory(team)
add_subdirectory(fft)
add_subdirectory(blas)
add_subdirectory(arrays)
add_subdirectory(indexing)
add_subdirectory(pool)
add_subdirectory(ragged)
add_subdirectory(cosine)
add_subdirectory(image)
add_subdirectory(spectral)
add_subdirectory(filter)
add_subdirectory(scan)
add_subdirectory(selection)
add_subdirectory(bins)
add_subdirectory(solve)
add_subdirectory(tall)
add_subdirectory(eigen)
add_subdirectory(square)
add_subdirectory(calls)

add_executable(crunch-stream-tests
  base/parse_test.cpp base/region_test.cpp graph/operations_test.cpp graph/tie_test.cpp files/address_test.cpp
  files/codecs_test.cpp files/hyperslabs_test.cpp files/journal_test.cpp stream/main.cpp stream/pipeline_test.cpp
  stream/plan_test.cpp base/resources_test.cpp base/parallel_write_test.cpp)
target_link_libraries(crunch-stream-tests PRIVATE crunch_job crunch_language doctest::doctest)
set_source_files_properties(stream/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME stream COMMAND crunch-stream-tests)

# It watches its whole process, so it has one of its own.
add_executable(crunch-job-tests job/direct_calls_test.cpp job/host_copy_test.cpp job/many_jobs_test.cpp stream/main.cpp)
target_link_libraries(crunch-job-tests PRIVATE crunch_session doctest::doctest)
add_test(NAME job COMMAND crunch-job-tests)

# The tests in cli/ drive the program. They look for these libraries beside it.
add_library(crunch-faults MODULE cli/faults.cpp)
target_compile_features(crunch-faults PRIVATE cxx_std_20)
target_link_libraries(crunch-faults PRIVATE ${CMAKE_DL_LIBS})
add_library(crunch-mock-gpu MODULE cli/mock_gpu.cpp)
target_link_libraries(crunch-mock-gpu PRIVATE crunch_options ${CMAKE_DL_LIBS})
target_compile_definitions(crunch-mock-gpu PRIVATE CRUNCH_VERSION="${PROJECT_VERSION}")
set_target_properties(crunch-faults crunch-mock-gpu PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
