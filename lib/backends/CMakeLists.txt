# The launcher and the Python module link this, and nothing else of the project.
add_library(crunch_backends STATIC card.cpp libraries.cpp load.cpp)
target_link_libraries(crunch_backends PUBLIC crunch_options PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(crunch_backends PRIVATE
  CRUNCH_VERSION="${PROJECT_VERSION}" CRUNCH_BACK_ENDS_FROM_PROGRAM="${back_ends_from_program}")
