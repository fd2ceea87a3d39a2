add_library(crunch_selection STATIC interpolate.cpp median.cpp)
target_link_libraries(crunch_selection PUBLIC crunch_team)
