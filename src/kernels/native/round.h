#pragma once

#include "many-outputs.h"
#include "mix.h"
#include "operators.h"

// As in ../backend.ts.
enum { ROUND_WORKSPACE = 512 };

static inline void applyOperator(Operators a, Index node, const double *x, const double *base, double *out) {
  Operator entry = a.entries[node];
  const double *matrix = (const double *)(a.memory + entry.address);
  if (entry.rank >= 0) applyLowRank(matrix, entry, a.width, a.outputs, x, base, out);
  else if (a.outputs == 1) applySymmetric(matrix, a.width, x, base, out);
  else applySymmetricToMany(matrix, a.width, a.outputs, x, base, out);
}

static void transform(Operators a, const double *x, const double *base, double *out) {
  Index size = a.outputs * a.width;
  for (Index node = 0; node < a.nodes; node++) applyOperator(a, node, x + node * size, base + node * size, out + node * size);
}

static void consensusRound(Operators a, Sparse w, const double *x, double *out, double *workspace) {
  Index size = a.outputs * a.width;
  // Mixing a few nodes ahead lets one node's products overlap the next's.
  Index batch = size < ROUND_WORKSPACE ? ROUND_WORKSPACE / size : 1;
  for (Index first = 0; first < a.nodes; first += batch) {
    Index count = lesser(batch, a.nodes - first);
    mix(count, size, (Sparse){w.offsets + first, w.sources, w.weights}, x, size, workspace, size);
    transform((Operators){a.memory, a.entries + first, count, a.width, a.outputs}, workspace, x + first * size, out + first * size);
  }
}
