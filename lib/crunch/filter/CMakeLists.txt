add_library(crunch_filter STATIC
  filter.cpp plan.cpp detail/blocks_in_memory.cpp detail/direct.cpp detail/mender.cpp detail/responses.cpp)
crunch_add_in_parts(crunch_filter detail/blocks_in_registers.cpp 2)
crunch_compact_on_cpu(detail/blocks_in_registers.cpp)
target_link_libraries(crunch_filter PUBLIC crunch_arrays crunch_fft)

if(NOT Kokkos_ENABLE_CUDA)
  target_sources(crunch_filter PRIVATE detail/blocks_in_cache.cpp detail/direct_packs.cpp)
  # This vectorises the loops of a lone lane.
  # GCC 12 crashes if such a source meets the sanitizer builds' precompiled header.
  set_source_files_properties(detail/blocks_in_memory.cpp detail/mender.cpp
                              PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
endif()
