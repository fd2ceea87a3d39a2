add_library(crunch_session STATIC
  asking_program.cpp at_once.cpp backlog.cpp batched_calls.cpp buffers.cpp digest.cpp direct_array.cpp
  direct_plans.cpp graph_session.cpp graph_session_lending.cpp guarded_steps.cpp history.cpp in_slabs.cpp
  items.cpp lazy_graph.cpp lazy_graph_computing.cpp lazy_graph_inputs.cpp loops.cpp part.cpp repeated_node.cpp
  round_views.cpp running_totals.cpp shared_device.cpp store.cpp turn.cpp uses.cpp)
target_link_libraries(crunch_session PUBLIC crunch_job crunch_language)
