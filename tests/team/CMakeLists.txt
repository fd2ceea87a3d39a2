# These hand the executors bodies for the host alone, which a GPU's compiler would refuse.
add_library(crunch_tile_tests OBJECT tiles.cpp)
target_link_libraries(crunch_tile_tests PRIVATE crunch_core doctest::doctest)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_tile_tests)

crunch_add_kernel_tests(team WITH_KOKKOS SOURCES batch.cpp collectives.cpp lanes.cpp launch.cpp staging.cpp LIBRARIES crunch_team)
