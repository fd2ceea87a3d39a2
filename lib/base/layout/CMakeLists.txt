add_library(crunch_layout STATIC
  region.cpp types.cpp)
target_link_libraries(crunch_layout PUBLIC crunch_core)
