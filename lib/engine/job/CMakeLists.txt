add_library(crunch_job STATIC
  explain.cpp finished.cpp fit.cpp generate.cpp host_copy.cpp inputs.cpp job.cpp keeper.cpp merge.cpp partial.cpp
  progress_bar.cpp result_arrays.cpp runner.cpp schedule.cpp sharding.cpp
  step_capture.cpp summary.cpp totals.cpp traffic.cpp verify.cpp)
target_link_libraries(crunch_job PUBLIC crunch_many_files crunch_publishing crunch_ranks crunch_stream PRIVATE crunch_ops)
