// A symmetric matrix times the vectors of two or more outputs, each of which should meet it while it is in cache.
#pragma once

#include "operators.h"

#if LANES == 8
enum { GROUP = 3, BAND_ROWS = 16 };

// `applyStrip` for `count` outputs at once, which pays for joining two tiles' rows into whole vectors.
SPECIALISED void applyStripToGroup(int count, const double *strip, Index top, Index width, const double *x, const double *base,
                                   double *out, const double *ahead) {
  Vector dots[GROUP][4] = {0};
  double own[GROUP][4];
  UNROLLED for (int m = 0; m < count; m++) __builtin_memcpy(own[m], x + m * width + top, sizeof own[m]);
  Index left = 0;
  for (; left + LANES <= top; left += LANES) {
    __builtin_prefetch(ahead + left, 0, 2);
    Vector rows[4];
    UNROLLED for (int i = 0; i < 4; i++) rows[i] = joinHalves(strip + 4 * (left + i), strip + 4 * (left + i) + 16);
    UNROLLED for (int m = 0; m < count; m++) {
      Vector across = VECTOR(x + m * width + left), mirror = VECTOR(out + m * width + left);
      UNROLLED for (int i = 0; i < 4; i++) {
        dots[m][i] += rows[i] * across;
        mirror += rows[i] * own[m][i];
      }
      VECTOR(out + m * width + left) = mirror;
    }
  }
  UNROLLED for (int m = 0; m < count; m++) {
    Narrow folded[4];
    double sofar[4];
    UNROLLED for (int i = 0; i < 4; i++) folded[i] = addHalves(dots[m][i]);
    addLaneSums(folded, base + m * width + top, sofar);
    applyStrip(strip, left, top, x + m * width, sofar, out + m * width, strip, 0);
  }
}

// A group's vectors stay in the first cache while they meet a band of strips from the second. The first four groups
// each fetch a quarter of the next band.
static void applySymmetricToMany(const double *matrix, Index width, Index outputs, const double *x, const double *base, double *out) {
  for (Index band = 0; band < width; band += BAND_ROWS) {
    for (Index m = 0, group = 0; m < outputs; m += GROUP, group++) {
      for (Index top = band; top < lesser(band + BAND_ROWS, width); top += 4) {
        const double *strip = matrix + stripStart(top);
        const double *ahead = group < 4 ? matrix + stripStart(top + BAND_ROWS) + group * (top + BAND_ROWS + 4) : strip;
        UNROLLED for (int count = 1; count <= GROUP; count++) {
          if (count != lesser(GROUP, outputs - m)) continue;
          applyStripToGroup(count, strip, top, width, x + m * width, base + m * width, out + m * width, ahead);
        }
      }
    }
  }
}
#else
// Sixteen registers are too few for a strip and its mirror image at once, so a band of strips is read twice.
enum { DOT_GROUP = 3, MIRROR_GROUP = 5, BAND_ROWS = 16 };

// The next band is fetched evenly through the work on this one, `pace` numbers at a time.
typedef struct {
  const double *next;
  Index pace;
} Fetcher;

SPECIALISED void fetchMore(Fetcher *ahead) {
  __builtin_prefetch(ahead->next, 0, 2);
  ahead->next += ahead->pace;
}

// Rows `top` to `top` + 3 of out = base + (the strip) x, for `count` outputs.
SPECIALISED void multiplyStrip(int count, const double *strip, Index top, Index width, const double *x, const double *base,
                               double *out, Fetcher *ahead) {
  Narrow dots[DOT_GROUP][4] = {0};
  for (Index left = 0; left < top + 4; left += STEP, strip += 4 * STEP) {
    fetchMore(ahead);
    Narrow across[DOT_GROUP];
    UNROLLED for (int m = 0; m < count; m++) across[m] = NARROW(x + m * width + left);
    UNROLLED for (int i = 0; i < 4; i++) {
      Narrow row = NARROW(strip + STEP * i);
      IN_REGISTER(row);
      UNROLLED for (int m = 0; m < count; m++) dots[m][i] += row * across[m];
    }
  }
  UNROLLED for (int m = 0; m < count; m++) addLaneSums(dots[m], base + m * width + top, out + m * width + top);
}

// Adds the mirror image of the rows from `top` to before `bottom`, in `steps` vectors of columns from `left` on.
SPECIALISED void addMirror(int count, int steps, const double *matrix, Index top, Index bottom, Index left, Index width,
                           const double *x, double *out, Fetcher *ahead) {
  Narrow sums[MIRROR_GROUP][2];
  UNROLLED for (int m = 0; m < count; m++) {
    UNROLLED for (int v = 0; v < steps; v++) sums[m][v] = NARROW(out + m * width + left + v * STEP);
  }
  for (const double *tile = matrix + stripStart(top) + 4 * left; top < bottom; top += 4, tile += 4 * top) {
    UNROLLED for (int v = 0; v < steps; v++) fetchMore(ahead);
    UNROLLED for (int i = 0; i < 4; i++) {
      UNROLLED for (int m = 0; m < count; m++) {
        const double *own = x + m * width + top;
        UNROLLED for (int v = 0; v < steps; v++) sums[m][v] += own[i] * NARROW(tile + STEP * (4 * v + i));
      }
    }
  }
  UNROLLED for (int m = 0; m < count; m++) {
    UNROLLED for (int v = 0; v < steps; v++) NARROW(out + m * width + left + v * STEP) = sums[m][v];
  }
}

SPECIALISED void addBandMirror(int count, const double *matrix, Index band, Index bottom, Index width, const double *x,
                               double *out, Fetcher *ahead) {
  Index left = 0;
  for (; left < band; left += 2 * STEP) addMirror(count, 2, matrix, band, bottom, left, width, x, out, ahead);
  for (; left + 4 < bottom; left += STEP) addMirror(count, 1, matrix, (left & ~3) + 4, bottom, left, width, x, out, ahead);
}

static void applySymmetricToMany(const double *matrix, Index width, Index outputs, const double *x, const double *base, double *out) {
  Index dotGroups = (outputs + DOT_GROUP - 1) / DOT_GROUP, mirrorGroups = (outputs + MIRROR_GROUP - 1) / MIRROR_GROUP;
  Fetcher ahead = {.pace = 4 * STEP / (dotGroups + mirrorGroups) + 1};
  for (Index band = 0; band < width; band += BAND_ROWS) {
    Index bottom = lesser(band + BAND_ROWS, width);
    ahead.next = matrix + stripStart(bottom);
    for (Index top = band; top < bottom; top += 4) {
      for (Index m = 0, size; m < outputs; m += size) {
        // A group of one would leave the processor waiting on its four sums.
        size = outputs - m == 4 ? 2 : lesser(DOT_GROUP, outputs - m);
        UNROLLED for (int count = 2; count <= DOT_GROUP; count++) {
          if (count == size) multiplyStrip(count, matrix + stripStart(top), top, width, x + m * width, base + m * width, out + m * width, &ahead);
        }
      }
    }
    for (Index m = 0, size; m < outputs; m += size) {
      size = evenPart(outputs - m, MIRROR_GROUP);
      UNROLLED for (int count = 2; count <= MIRROR_GROUP; count++) {
        if (count == size) addBandMirror(count, matrix, band, bottom, width, x + m * width, out + m * width, &ahead);
      }
    }
  }
}
#endif
