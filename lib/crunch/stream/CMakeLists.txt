# Every source of a target that links Kokkos goes through nvcc, so those that need it have their own.
add_library(crunch_device STATIC device/convert.cpp device/device.cpp)
target_link_libraries(crunch_device PUBLIC crunch_core PRIVATE crunch_team)
target_compile_options(crunch_device PRIVATE -ftree-vectorize)

add_library(crunch_stream STATIC
  budget.cpp checkpoints.cpp drain.cpp feed.cpp flow.cpp inputs.cpp job.cpp journal.cpp layout.cpp outcomes.cpp
  output.cpp pipeline.cpp progress_bar.cpp result_arrays.cpp share.cpp slab_plan.cpp summary.cpp verify.cpp world.cpp)
target_link_libraries(crunch_stream PUBLIC crunch_h5 PRIVATE crunch_device)
target_compile_definitions(crunch_stream PUBLIC CRUNCH_VERSION="${PROJECT_VERSION}")

if(CRUNCH_MPI AND MPI_C_FOUND)
  target_link_libraries(crunch_stream PRIVATE MPI::MPI_C)
  set_source_files_properties(world.cpp PROPERTIES
    COMPILE_DEFINITIONS "CRUNCH_WITH_MPI;OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
endif()
