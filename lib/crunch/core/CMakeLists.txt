add_library(crunch_core STATIC shape.cpp)
target_link_libraries(crunch_core PUBLIC crunch_options)
