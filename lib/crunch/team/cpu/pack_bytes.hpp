#pragma once

namespace crunch {

/// The widest vector register that the host compiler may use.
#if defined(__AVX512F__)
inline constexpr int pack_bytes = 64;
#elif defined(__AVX__)
inline constexpr int pack_bytes = 32;
#else
inline constexpr int pack_bytes = 16;
#endif

}  // namespace crunch
