add_library(crunch_codecs STATIC
  bit_planes.cpp bitshuffle.cpp compression.cpp compressors.cpp fletcher32.cpp lz4_blocks.cpp pipeline.cpp shuffle.cpp)
target_link_libraries(crunch_codecs PUBLIC crunch_sys PRIVATE PkgConfig::compressors)
# The loops over bytes are plain, and the compiler vectorises them.
target_compile_options(crunch_codecs PRIVATE -O3)
