add_library(crunch_axes STATIC
  axis.cpp calendar.cpp coordinate_type.cpp units.cpp)
target_link_libraries(crunch_axes PUBLIC crunch_sys)
