add_library(crunch_graph STATIC axis_classes.cpp axis_names.cpp bottlenecks.cpp buffers.cpp computed_regions.cpp drafts.cpp graph.cpp grid.cpp
            keeping.cpp margins.cpp needed_regions.cpp passes.cpp repeats.cpp runs.cpp sample.cpp tie.cpp trace.cpp)
target_link_libraries(crunch_graph PUBLIC crunch_axes)
