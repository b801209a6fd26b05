// The two forms of a node's matrix. A symmetric one is its lower triangle in strips of four rows, each
// stored a vector's width of columns at a time, up to the end of its 4 × 4 diagonal tile.
#pragma once

#include "lanes.h"
#include "vectors.h"

enum { STEP = NARROW_LANES };
// How far ahead of its use a matrix is fetched, in numbers. Nodes' matrices lie end to end.
enum { FETCH_AHEAD = 256 };

static inline Index stripStart(Index top) { return top * (top + 4) / 2; }

static void packSymmetric(Index size, const double *upper, Index upperRow, double scale, double *out) {
  for (Index column = 0; column < size; column++) {
    for (Index row = column & ~3; row < size; row++) {
      Index top = row & ~3, lane = column & (STEP - 1);
      double value = column < row ? upper[column * upperRow + row] : upper[row * upperRow + column];
      out[stripStart(top) + 4 * (column - lane) + STEP * (row - top) + lane] = scale * value;
    }
  }
}

// out[i] = base[i] + the sum of v[i]'s lanes.
SPECIALISED void addLaneSums(const Narrow v[4], const double *base, double *out) {
#if NARROW_LANES == 4
  Narrow first = (Narrow){v[0][0], v[1][0], v[0][2], v[1][2]} + (Narrow){v[0][1], v[1][1], v[0][3], v[1][3]};
  Narrow second = (Narrow){v[2][0], v[3][0], v[2][2], v[3][2]} + (Narrow){v[2][1], v[3][1], v[2][3], v[3][3]};
  Narrow sums = (Narrow){first[0], first[1], second[2], second[3]} + (Narrow){first[2], first[3], second[0], second[1]};
  NARROW(out) = NARROW(base) + sums;
#else
  UNROLLED for (int i = 0; i < 4; i += 2) {
    NARROW(out + i) = NARROW(base + i) + ((Narrow){v[i][0], v[i + 1][0]} + (Narrow){v[i][1], v[i + 1][1]});
  }
#endif
}

// Finishes rows `top` to `top` + 3 of out = sofar + A x, from column `first` on, and adds the strip's mirror image
// to the rows above. Meanwhile it fetches from `ahead` on, `pace` numbers for each column.
SPECIALISED void applyStrip(const double *strip, Index first, Index top, const double *x, const double sofar[4], double *out,
                            const double *ahead, int pace) {
  const double own[4] = {x[top], x[top + 1], x[top + 2], x[top + 3]};
  Narrow dots[4] = {0};
  UNROLLED for (int left = 0; left < 4; left += STEP) {
    UNROLLED for (int i = 0; i < 4; i++) dots[i] += NARROW(strip + 4 * (top + left) + STEP * i) * NARROW(x + top + left);
  }
  UNROLLED for (int line = 0; line < 4 * pace; line += 8) __builtin_prefetch(ahead + top * pace + line);
  for (Index left = first; left < top; left += STEP) {
    UNROLLED for (int line = 0; line < STEP * pace; line += 8) __builtin_prefetch(ahead + left * pace + line);
    Narrow across = NARROW(x + left);
    Narrow mirror = NARROW(out + left);
    UNROLLED for (int i = 0; i < 4; i++) {
      Narrow row = NARROW(strip + 4 * left + STEP * i);
      IN_REGISTER(row);
      dots[i] += row * across;
      mirror += row * own[i];
    }
    NARROW(out + left) = mirror;
  }
  addLaneSums(dots, sofar, out + top);
}

static void applySymmetric(const double *strip, Index width, const double *x, const double *base, double *out) {
  for (Index top = 0; top < width; top += 4, strip += 4 * top) applyStrip(strip, 0, top, x, base + top, out, strip + FETCH_AHEAD, 4);
}

// out = base + (diagonal · I − SᵀS) x, two rows of S at a time.
static void applyLowRank(const double *s, Operator entry, Index width, Index outputs, const double *x, const double *base, double *out) {
  static const double zeros[4];
  combine(outputs * width, 1, base, entry.diagonal, x, out);
  for (const double *end = s + entry.rank * width; s < end; s += 2 * width) {
    const double *next = s + width;
    for (Index at = 0; at < outputs * width; at += width) {
      // Two sums for each row, so that neither waits on its last step.
      Narrow sums[4] = {0};
      for (Index j = 0; j < width; j += 2 * STEP) {
        sums[0] += NARROW(s + j) * NARROW(x + at + j);
        sums[1] += NARROW(next + j) * NARROW(x + at + j);
        if (j + STEP == width) break;
        sums[2] += NARROW(s + j + STEP) * NARROW(x + at + j + STEP);
        sums[3] += NARROW(next + j + STEP) * NARROW(x + at + j + STEP);
      }
      double parts[4];
      addLaneSums(sums, zeros, parts);
      double first = parts[0] + parts[2], second = parts[1] + parts[3];
      for (Index j = 0; j < width; j += STEP) NARROW(out + at + j) -= first * NARROW(s + j) + second * NARROW(next + j);
    }
  }
}
