// Compiled once for each instruction set, with SET naming it and LANES giving its vector width.
#include "activations.h"
#include "compress.h"
#include "design.h"
#include "losses.h"
#include "multiply.h"
#include "round.h"
#include "vectors.h"

#define QUOTED(word) #word
#define NAME_OF(set) QUOTED(set)

const Kernels SET = {
    .name = NAME_OF(SET),
    .multiply = multiply,
    .substitute = substitute,
    .combine = combine,
    .activate = activate,
    .compress = compress,
    .patches = patches,
    .mix = mix,
    .pool = pool,
    .packSymmetric = packSymmetric,
    .transform = transform,
    .round = consensusRound,
    .denseOutputs = denseOutputs,
    .addDenseRows = addDenseRows,
    .sparseOutputs = sparseOutputs,
    .addSparseRows = addSparseRows,
    .addSparseGram = addSparseGram,
    .addJagged = addJagged,
    .lossTerms = lossTerms,
};
