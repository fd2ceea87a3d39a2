# One program holds the tests of all kernels; fft/ and blas/ add theirs.
add_executable(crunch-kernel-tests main.cpp batch.cpp lanes.cpp staging.cpp tiles.cpp)
target_include_directories(crunch-kernel-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_team doctest::doctest)
add_test(NAME team COMMAND crunch-kernel-tests --source-file=*/team/*)
