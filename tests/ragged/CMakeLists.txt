target_sources(crunch-kernel-tests PRIVATE ragged.cpp)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_ragged)
add_test(NAME ragged COMMAND crunch-kernel-tests --source-file=*/ragged/*)
