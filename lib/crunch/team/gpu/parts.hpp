#pragma once

// A source whose kernels take nvcc minutes puts its explicit instantiations under `#if CRUNCH_IN_PART(n)`.
// CMake's `crunch_in_parts` then compiles it once for each part on a GPU, and once in all on a CPU.
#ifdef CRUNCH_ONLY_PART
#define CRUNCH_IN_PART(part) ((part) == CRUNCH_ONLY_PART)
#else
#define CRUNCH_IN_PART(part) 1
#endif
