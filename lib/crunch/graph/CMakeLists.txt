add_library(crunch_graph STATIC graph.cpp grid.cpp passes.cpp sample.cpp tie.cpp)
target_link_libraries(crunch_graph PUBLIC crunch_core)
