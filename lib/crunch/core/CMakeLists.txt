add_library(crunch_core STATIC parse.cpp region.cpp shape.cpp)
target_link_libraries(crunch_core PUBLIC crunch_options)
