# This is the host's code alone. It doesn't link Kokkos, and so stays clear of nvcc.
add_library(crunch_compiled_chains OBJECT compiler.cpp kernel_text.cpp recipe.cpp stencil_text.cpp)
target_link_libraries(crunch_compiled_chains PRIVATE crunch_core)

# As in all kernels, multiply-adds are spelled out. The PTX then pins each rounding, whatever it is pasted into.
set(stencils ${CMAKE_CURRENT_BINARY_DIR}/stencils.ptx)
add_custom_command(OUTPUT ${stencils} DEPENDS stencils.cu DEPFILE ${stencils}.d
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --ptx -arch=sm_${Kokkos_CUDA_ARCHITECTURES} -std=c++20 --expt-relaxed-constexpr --fmad=false
          -I${PROJECT_SOURCE_DIR}/lib -MD -MF ${stencils}.d -o ${stencils} ${CMAKE_CURRENT_SOURCE_DIR}/stencils.cu)
set_source_files_properties(compiler.cpp PROPERTIES OBJECT_DEPENDS ${stencils} COMPILE_DEFINITIONS CRUNCH_STENCILS="${stencils}")
