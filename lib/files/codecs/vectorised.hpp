#pragma once

// Marks a function whose loops are compiled for AVX2 as well as for the build's own processor. The loader
// chooses, which it does before ThreadSanitizer has started.
#if defined(__x86_64__) && !defined(__AVX2__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define CRUNCH_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define CRUNCH_ALSO_FOR_AVX2
#endif
