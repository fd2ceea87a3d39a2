target_sources(crunch-kernel-tests PRIVATE exact.cpp layouts.cpp lengths.cpp plan.cpp)
target_link_libraries(crunch-kernel-tests PRIVATE crunch_fft)
add_test(NAME fft COMMAND crunch-kernel-tests --source-file=*/fft/*)
