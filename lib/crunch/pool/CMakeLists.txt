add_library(crunch_pool STATIC pool.cpp upload.cpp)
target_link_libraries(crunch_pool PUBLIC crunch_team)
