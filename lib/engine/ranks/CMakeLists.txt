add_library(crunch_ranks STATIC share.cpp world.cpp)
target_link_libraries(crunch_ranks PUBLIC crunch_sys)

if(CRUNCH_MPI AND MPI_C_FOUND)
  target_link_libraries(crunch_ranks PRIVATE MPI::MPI_C)
  target_compile_definitions(crunch_ranks PRIVATE CRUNCH_WITH_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
