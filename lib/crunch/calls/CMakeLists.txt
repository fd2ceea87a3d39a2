add_library(crunch_calls STATIC factorisations.cpp products.cpp signals.cpp transforms.cpp)
# Privately, so that their flags don't reach the caller's code.
target_link_libraries(crunch_calls PRIVATE crunch_eigen crunch_filter crunch_solve crunch_spectral PUBLIC crunch_kokkos)
target_compile_features(crunch_calls PUBLIC cxx_std_20)
target_include_directories(crunch_calls PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(crunch_calls PROPERTIES EXPORT_NAME crunch)
