target_sources(crunch-kernel-tests PRIVATE pool.cpp)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_pool)
add_test(NAME pool COMMAND crunch-kernel-tests --source-file=*/pool/*)
