add_library(crunch_output STATIC
  appending.cpp checkpoints.cpp companions.cpp journal.cpp lock.cpp merge.cpp outcomes.cpp output.cpp
  publishing.cpp range_verdict.cpp replacing.cpp report.cpp shards.cpp)
target_link_libraries(crunch_output PUBLIC crunch_h5)
target_compile_definitions(crunch_output PUBLIC CRUNCH_VERSION="${PROJECT_VERSION}")
