target_sources(crunch-kernel-tests PRIVATE factorisations.cpp plans.cpp)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_solve)
add_test(NAME solve COMMAND crunch-kernel-tests --source-file=*/solve/*)
