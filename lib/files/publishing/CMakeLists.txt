add_library(crunch_publishing STATIC
  appending.cpp checkpoints.cpp journal.cpp lock.cpp merge.cpp outcomes.cpp output.cpp publishing.cpp
  range_verdict.cpp replacing.cpp report.cpp result_dimensions.cpp shards.cpp)
target_link_libraries(crunch_publishing PUBLIC crunch_progress crunch_writing)
target_compile_definitions(crunch_publishing PUBLIC CRUNCH_VERSION="${PROJECT_VERSION}")
