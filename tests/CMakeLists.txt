add_subdirectory(team)
add_subdirectory(fft)
add_subdirectory(blas)
add_subdirectory(pool)
add_subdirectory(ragged)
add_subdirectory(spectral)
add_subdirectory(solve)

add_executable(crunch-stream-tests
  core/parse_test.cpp core/region_test.cpp h5/address_test.cpp h5/selection_test.cpp stream/main.cpp stream/pipeline_test.cpp
  stream/plan_test.cpp)
target_link_libraries(crunch-stream-tests PRIVATE crunch_stream doctest::doctest)
add_test(NAME stream COMMAND crunch-stream-tests)

# The tests in cli/ drive the program. They look for this library beside it.
add_library(crunch-faults MODULE cli/faults.cpp)
target_compile_features(crunch-faults PRIVATE cxx_std_20)
target_link_libraries(crunch-faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(crunch-faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
