# These hand the executors bodies for the host alone, which a GPU's compiler would refuse.
add_library(crunch_tile_tests OBJECT tiles.cpp)
target_link_libraries(crunch_tile_tests PRIVATE crunch_core doctest::doctest)

# One program holds the tests of all kernels; the other folders add theirs.
add_executable(crunch-kernel-tests main.cpp batch.cpp collectives.cpp lanes.cpp launch.cpp staging.cpp)
target_include_directories(crunch-kernel-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_team crunch_tile_tests doctest::doctest)
add_test(NAME team COMMAND crunch-kernel-tests --source-file=*/team/*)
