if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit QUIET)
  if(NOT TARGET CUDA::cufft OR NOT TARGET CUDA::cublas OR NOT TARGET CUDA::cusolver)
    message(STATUS "h5crunch-bench needs cuFFT, cuBLAS and cuSOLVER, and is left out")
    return()
  endif()
  set(peer_source peers_cuda.cpp eigen_peers_cuda.cpp)
  set(peer_libraries CUDA::cufft CUDA::cublas CUDA::cusolver)
  find_path(VKFFT_INCLUDE_DIR vkFFT.h)
  if(VKFFT_INCLUDE_DIR)
    add_library(crunch_bench_vkfft STATIC peer_vkfft.cpp)
    target_include_directories(crunch_bench_vkfft SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
    target_compile_definitions(crunch_bench_vkfft INTERFACE CRUNCH_VKFFT)
    # It only writes the text of kernels.
    target_compile_options(crunch_bench_vkfft PRIVATE -O0)
    target_link_libraries(crunch_bench_vkfft PRIVATE crunch_core CUDA::nvrtc CUDA::cuda_driver CUDA::cudart)
    list(APPEND peer_libraries crunch_bench_vkfft)
  endif()
else()
  pkg_check_modules(peers QUIET IMPORTED_TARGET openblas fftw3 fftw3f)
  if(NOT peers_FOUND)
    message(STATUS "h5crunch-bench needs FFTW and OpenBLAS, and is left out")
    return()
  endif()
  set(peer_source peers_cpu.cpp lapack_peers.cpp)
  set(peer_libraries fftw3_threads fftw3f_threads PkgConfig::peers)
endif()

# Only these sources see Kokkos, and with it the GPU's compiler.
add_library(crunch_bench_cases STATIC
  arrays.cpp circular.cpp decompositions.cpp factorisations.cpp filters.cpp indexing.cpp measure.cpp peers_kokkoskernels.cpp products.cpp ragged.cpp spectra.cpp transforms.cpp
  images.cpp order.cpp scans.cpp square.cpp ${peer_source})
target_link_libraries(crunch_bench_cases PRIVATE
  crunch_arrays crunch_indexing crunch_eigen crunch_ragged crunch_solve crunch_spectral crunch_square crunch_filter crunch_scan crunch_selection crunch_bins crunch_kokkoskernels
  crunch_cosine crunch_image ${peer_libraries})
# Old KokkosKernels headers bring all of Kokkos's names into view.
set_source_files_properties(peers_kokkoskernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(h5crunch-bench algebra_suites.cpp image_suites.cpp main.cpp order_suites.cpp report.cpp scan_suites.cpp signal_suites.cpp suites.cpp)
target_link_libraries(h5crunch-bench PRIVATE crunch_bench_cases crunch_sys CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
