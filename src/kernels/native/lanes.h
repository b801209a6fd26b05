// Vectors in the notation that GCC and Clang share, which they map to whatever the target has.
#pragma once

#ifdef __AVX512F__
#include <immintrin.h>
#endif

#include "kernels.h"

#define VECTOR_OF(type, count) type __attribute__((vector_size(8 * (count)), aligned(8), may_alias))

// As wide as a register.
typedef VECTOR_OF(double, LANES) Vector;
typedef VECTOR_OF(int64_t, LANES) Bits;
// Rows are padded to a multiple of four numbers, so those that are walked to their ends take no more at a time.
#define NARROW_LANES (LANES < 4 ? LANES : 4)
typedef VECTOR_OF(double, NARROW_LANES) Narrow;

#define VECTOR(pointer) (*(Vector *)(pointer))
#define NARROW(pointer) (*(Narrow *)(pointer))

// For functions whose sizes are constants at each call: their loops unroll, and their arrays become registers.
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#if LANES == 8
SPECIALISED Vector joinHalves(const double *low, const double *high) {
#ifdef __AVX512F__
  return _mm512_insertf64x4(_mm512_castpd256_pd512(NARROW(low)), NARROW(high), 1);
#else
  return (Vector){low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
#endif
}

SPECIALISED Narrow addHalves(Vector v) { return (Narrow){v[0], v[1], v[2], v[3]} + (Narrow){v[4], v[5], v[6], v[7]}; }
#endif

// On x86, compilers would rather load a vector again for its second use, and loads are what runs out.
#ifdef __x86_64__
#define IN_REGISTER(vector) __asm__("" : "+x"(vector))
#else
#define IN_REGISTER(vector)
#endif

// Has a pointer worked out once. GCC would otherwise keep a register, or a place on the stack, for each offset from it.
#define AS_BASE(pointer) __asm__("" : "+r"(pointer))

static inline Index lesser(Index a, Index b) { return a < b ? a : b; }

// The size of the parts, when `total` is cut into the fewest equal ones of at most `most`.
static inline Index evenPart(Index total, Index most) {
  Index parts = (total + most - 1) / most;
  return parts > 1 ? (total + parts - 1) / parts : total;
}
