#pragma once

// CRUNCH_INLINE marks a function for host and device that is always inlined, so that the arrays it is
// handed stay in registers. CRUNCH_INLINED asks the same of a lambda. They are spelled out here, rather
// than taken from Kokkos, because core/ is also compiled without it.
//
// CRUNCH_COMPACT turns inlining and unrolling off, for GPU kernels that a CPU runs only in the tests.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define CRUNCH_INLINE __host__ __device__ __forceinline__
#define CRUNCH_INLINED __attribute__((always_inline))
#elif defined(CRUNCH_COMPACT)
#define CRUNCH_INLINE inline
#define CRUNCH_INLINED
#else
#define CRUNCH_INLINE inline __attribute__((always_inline))
#define CRUNCH_INLINED __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define CRUNCH_ON_DEVICE 1
#define CRUNCH_UNROLL _Pragma("unroll")
#define CRUNCH_PRAGMA(words) _Pragma(#words)
#define CRUNCH_UNROLL_BY(count) CRUNCH_PRAGMA(unroll count)
#elif defined(__CUDACC__) || defined(CRUNCH_COMPACT)
// nvcc's host pass accepts neither compiler's spelling.
#define CRUNCH_ON_DEVICE 0
#define CRUNCH_UNROLL
#define CRUNCH_UNROLL_BY(count)
#else
#define CRUNCH_ON_DEVICE 0
#define CRUNCH_UNROLL _Pragma("GCC unroll 64")
#define CRUNCH_UNROLL_BY(count)
#endif
#define CRUNCH_ROLLED CRUNCH_UNROLL_BY(1)
