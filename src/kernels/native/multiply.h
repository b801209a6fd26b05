#pragma once

#include "lanes.h"

// A tile of the product fills three quarters of the vector registers, and leaves the rest for operands.
#if LANES == 8
enum { TILE_ROWS = 8, TILE_VECTORS = 3 };
#else
enum { TILE_ROWS = 6, TILE_VECTORS = 2 };
#endif
enum { TILE_COLUMNS = TILE_VECTORS * LANES };

// A strip of A stays in the first cache while it meets a block of B from the second. A's block waits in the third.
enum { DEPTH = 304, COLUMNS = 120, ROWS = 3072 };

// Copies `lines` × `depth` numbers into strips of `strip` lines, in the order that `addTile` reads.
SPECIALISED void pack(int strip, Index lines, Index depth, const double *from, Index lineStep, Index depthStep,
                      double *restrict to) {
  Index whole = lines - lines % strip;
  if (lineStep == 1) {
    // A few source rows at a time, since a strip down all of them would touch a page for each.
    for (Index front = 0; front < depth; front += 16) {
      for (Index line = 0; line < whole; line += strip) {
        for (Index d = front; d < lesser(front + 16, depth); d++) {
          UNROLLED for (int i = 0; i < strip; i += 2) {
            __builtin_memcpy(to + line * depth + d * strip + i, from + d * depthStep + line + i, 16);
          }
        }
      }
    }
  } else {
    for (Index line = 0; line < whole; line += strip) {
      for (Index d = 0; d < depth; d++) {
        UNROLLED for (int i = 0; i < strip; i++) to[line * depth + d * strip + i] = from[(line + i) * lineStep + d * depthStep];
      }
    }
  }
  for (Index d = 0; d < depth && whole < lines; d++) {
    for (int i = 0; i < strip; i++) {
      to[whole * depth + d * strip + i] = whole + i < lines ? from[(whole + i) * lineStep + d * depthStep] : 0;
    }
  }
}

// Adds to the first `rows` × `columns` of the tile at `c`, of which `vectors` cover the columns.
SPECIALISED void addTile(int vectors, Index rows, Index columns, Index depth, double alpha, const double *a,
                         const double *b, double *c, Index cRow) {
  Vector sums[TILE_ROWS][TILE_VECTORS] = {0};
  UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
    for (int j = 0; j < TILE_COLUMNS + 7; j += 8) __builtin_prefetch(c + i * cRow + lesser(j, TILE_COLUMNS - 1), 1);
  }
  for (const double *end = a + depth * TILE_ROWS; a < end; a += TILE_ROWS, b += TILE_COLUMNS) {
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
      UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] += a[i] * VECTOR(b + v * LANES);
    }
  }

  if (rows >= TILE_ROWS && columns >= vectors * LANES) {
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
      UNROLLED for (int v = 0; v < vectors; v++) VECTOR(c + i * cRow + v * LANES) += alpha * sums[i][v];
    }
    return;
  }
  double edge[TILE_ROWS][TILE_COLUMNS];
  UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
    UNROLLED for (int v = 0; v < vectors; v++) VECTOR(edge[i] + v * LANES) = sums[i][v];
  }
  for (Index i = 0; i < lesser(rows, TILE_ROWS); i++) {
    for (Index j = 0; j < lesser(columns, vectors * LANES); j++) c[i * cRow + j] += alpha * edge[i][j];
  }
}

// One strip of A against a block of B, from the tile at column `first` on.
static __attribute__((noinline)) void addStrip(Index rows, Index first, Index columns, Index depth, double alpha,
                                               const double *a, const double *b, double *c, Index cRow) {
  for (Index j = first; j < columns; j += TILE_COLUMNS) {
    Index left = columns - j;
    if (TILE_VECTORS > 2 && left > 2 * LANES) addTile(TILE_VECTORS, rows, left, depth, alpha, a, b + j * depth, c + j, cRow);
    else if (left > LANES) addTile(2, rows, left, depth, alpha, a, b + j * depth, c + j, cRow);
    else addTile(1, rows, left, depth, alpha, a, b + j * depth, c + j, cRow);
  }
}

static void multiply(Index m, Index n, Index k, double alpha, Matrix a, Matrix b, double *c, Index cRow,
                     bool upperOnly, double *workspace) {
  double *packedB = workspace;
  double *packedA = workspace + DEPTH * COLUMNS;
  for (Index front = 0; front < k; front += evenPart(k, DEPTH)) {
    Index depth = lesser(evenPart(k, DEPTH), k - front);
    for (Index top = 0; top < m; top += ROWS) {
      Index rows = lesser(ROWS, m - top);
      pack(TILE_ROWS, rows, depth, a.values + top * a.rowStep + front * a.columnStep, a.rowStep, a.columnStep, packedA);
      for (Index left = upperOnly ? top : 0; left < n; left += COLUMNS) {
        Index columns = lesser(COLUMNS, n - left);
        const double *block = b.values + front * b.rowStep + left * b.columnStep;
        pack(TILE_COLUMNS, columns, depth, block, b.columnStep, b.rowStep, packedB);
        for (Index i = 0; i < (upperOnly ? lesser(rows, left + columns - top) : rows); i += TILE_ROWS) {
          Index belowDiagonal = upperOnly && top + i > left ? top + i - left : 0;
          Index first = belowDiagonal - belowDiagonal % TILE_COLUMNS;
          addStrip(rows - i, first, columns, depth, alpha, packedA + i * depth, packedB, c + (top + i) * cRow + left, cRow);
        }
      }
    }
  }
}
