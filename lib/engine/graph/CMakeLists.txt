add_library(crunch_graph STATIC axis_classes.cpp axis_names.cpp graph.cpp grid.cpp needed_regions.cpp passes.cpp sample.cpp tie.cpp trace.cpp)
target_link_libraries(crunch_graph PUBLIC crunch_axes)
