add_library(crunch_pool STATIC detail/pool.cpp detail/upload.cpp)
target_link_libraries(crunch_pool PUBLIC crunch_team)
