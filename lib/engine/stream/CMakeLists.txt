# Every source of a target that links Kokkos goes through nvcc, so those that need it have their own.
add_library(crunch_device STATIC device/convert.cpp device/device.cpp device/foreign_streams.cpp)
target_link_libraries(crunch_device PUBLIC crunch_layout PRIVATE crunch_arrays crunch_sys ${openblas_LINK_LIBRARIES})
target_compile_options(crunch_device PRIVATE -ftree-vectorize)

add_library(crunch_stream STATIC
  budget.cpp bus_buffer.cpp drain.cpp feed.cpp fit.cpp flow.cpp pipeline.cpp range_rule.cpp range_sampler.cpp
  resident.cpp shared_sums.cpp slab_cost.cpp slab_growth.cpp slab_plan.cpp steps.cpp)
target_link_libraries(crunch_stream PUBLIC crunch_graph crunch_progress PRIVATE crunch_device)
