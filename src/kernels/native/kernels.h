// The kernels of ../backend.ts, which says what each does.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef ptrdiff_t Index;

typedef struct {
  const double *values;
  Index rowStep, columnStep;
} Matrix;

typedef struct {
  int32_t *offsets, *sources;
  double *weights;
} Sparse;

// A matrix whose rows are `step` numbers apart.
typedef struct {
  double *values;
  Index step;
} Rows;

typedef struct {
  Index count;
  const int32_t *rows;
} Picks;

// An entry of the table in ../operators.ts.
typedef struct {
  uint32_t address;
  int32_t rank; // −1 if symmetric
  double diagonal;
} Operator;

typedef struct {
  const char *memory;
  const Operator *entries;
  Index nodes, width, outputs;
} Operators;

// One instruction set's build of them.
typedef struct {
  const char *name;
  void (*multiply)(Index m, Index n, Index k, double alpha, Matrix a, Matrix b, double *c, Index cRow,
                   bool upperOnly, double *workspace);
  void (*substitute)(Index size, Index columns, Matrix triangle, double *x, Index xRow);
  void (*combine)(Index count, double a, const double *x, double b, const double *y, double *out);
  void (*activate)(int kind, Index rows, Index width, double *x, const double *bias);
  void (*compress)(Index rows, Index width, const uint8_t *bytes, Sparse out);
  void (*patches)(Index side, Index patchSide, const double *image, Sparse out);
  void (*mix)(Index rows, Index width, Sparse w, const double *x, Index xRow, double *out, Index outRow);
  void (*pool)(Index rows, Index width, Sparse w, const double *x, Sparse shares, double *out);
  void (*packSymmetric)(Index size, const double *upper, Index upperRow, double scale, double *out);
  void (*transform)(Operators a, const double *x, const double *base, double *out);
  void (*round)(Operators a, Sparse w, const double *x, double *out, double *workspace);
  void (*denseOutputs)(Picks picks, Index outputs, Rows beta, Rows y, Rows h);
  void (*addDenseRows)(Picks picks, Index outputs, Rows sum, Rows y, Rows h);
  void (*sparseOutputs)(Picks picks, Index outputs, Rows beta, Rows y, Sparse h);
  void (*addSparseRows)(Picks picks, Index outputs, Rows sum, Rows y, Sparse h);
  void (*addSparseGram)(Index rows, Sparse h, const double *factors, Rows sum, bool upperOnly);
  void (*addJagged)(Index rows, const int32_t *heads, const int32_t *sources, const double *weights, bool areOnes,
                    const double *x, double *out);
  void (*lossTerms)(Picks picks, Index outputs, Rows targets, Rows y, const double *direction, int loss, double delta,
                    int term, double scale);
} Kernels;
