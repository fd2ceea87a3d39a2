add_library(crunch_blas STATIC gemv.cpp gemv_plan.cpp gram.cpp gram_plan.cpp matmul_plan.cpp sum_tree.cpp
  detail/matmul_block_plan.cpp detail/matmul_blocks.cpp)
foreach(source detail/gemv_lanes.cpp detail/gram_lanes.cpp matmul.cpp)
  crunch_add_in_parts(crunch_blas ${source} 2)
endforeach()
target_link_libraries(crunch_blas PUBLIC crunch_team)
crunch_compact_on_cpu(detail/gemv_lanes.cpp detail/gram_lanes.cpp detail/matmul_blocks.cpp matmul.cpp)
# Each brings its kernel's names into view, and those are alike.
set_source_files_properties(gemv.cpp gram.cpp detail/matmul_blocks.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(NOT Kokkos_ENABLE_CUDA)
  target_sources(crunch_blas PRIVATE detail/matmul_packs.cpp)
endif()
