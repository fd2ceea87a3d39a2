crunch_add_kernels(crunch_selection SOURCES interpolate.cpp median.cpp LIBRARIES crunch_team)
