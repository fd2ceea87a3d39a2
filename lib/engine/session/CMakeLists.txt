add_library(crunch_session STATIC
  at_once.cpp backlog.cpp buffers.cpp digest.cpp direct_array.cpp direct_plans.cpp
  graph_session.cpp history.cpp in_slabs.cpp items.cpp lazy_graph.cpp part.cpp shared_device.cpp
  asking_program.cpp batched_calls.cpp loops.cpp repeated_node.cpp running_totals.cpp store.cpp turn.cpp uses.cpp)
target_link_libraries(crunch_session PUBLIC crunch_job crunch_language)
