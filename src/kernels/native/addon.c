// Gives the kernels to JavaScript, with the arguments of ../backend.ts. Addresses count from the start of
// a thread's kernel memory, which never moves.
#include <node_api.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "kernels.h"

extern const Kernels avx512, avx2, portable;

enum { MOST_SETS = 3, MOST_ARGUMENTS = 14 };

// Those that this processor can run, quickest first.
static size_t usableSets(const Kernels *sets[MOST_SETS]) {
  size_t count = 0;
#ifdef __x86_64__
  bool hasAvx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  bool hasAvx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (hasAvx2 && (hasAvx512 || EMULATES_AVX512)) sets[count++] = &avx512;
  if (hasAvx2) sets[count++] = &avx2;
#endif
  sets[count++] = &portable;
  return count;
}

typedef struct {
  const Kernels *kernels;
  char *memory;
} Backend;

typedef struct {
  Backend backend;
  double arguments[MOST_ARGUMENTS];
} Call;

static Call readCall(napi_env env, napi_callback_info info) {
  napi_value values[MOST_ARGUMENTS];
  size_t count = MOST_ARGUMENTS;
  void *backend;
  napi_get_cb_info(env, info, &count, values, NULL, &backend);
  Call call = {*(Backend *)backend, {0}};
  for (size_t i = 0; i < count && i < MOST_ARGUMENTS; i++) napi_get_value_double(env, values[i], &call.arguments[i]);
  return call;
}

// Argument i, as each kind of thing.
#define REAL(i) call.arguments[i]
#define WHOLE(i) ((Index)REAL(i))
#define AT(i) ((void *)(call.backend.memory + WHOLE(i)))
#define MATRIX(i) ((Matrix){AT(i), WHOLE(i + 1), WHOLE(i + 2)})
#define SPARSE(i) ((Sparse){AT(i), AT(i + 1), AT(i + 2)})
#define ROWS(i) ((Rows){AT(i), WHOLE(i + 1)})
#define PICKED ((Picks){WHOLE(0), AT(1)}), WHOLE(2), ROWS(3), ROWS(5)
#define OPERATORS ((Operators){call.backend.memory, AT(3), WHOLE(0), WHOLE(1), WHOLE(2)})

#define EACH_KERNEL(DO)                                                                                     \
  DO(multiply, WHOLE(0), WHOLE(1), WHOLE(2), REAL(3), MATRIX(4), MATRIX(7), AT(10), WHOLE(11), WHOLE(12), AT(13)) \
  DO(substitute, WHOLE(0), WHOLE(1), MATRIX(2), AT(5), WHOLE(6))                                            \
  DO(combine, WHOLE(0), REAL(1), AT(2), REAL(3), AT(4), AT(5))                                              \
  DO(activate, WHOLE(0), WHOLE(1), WHOLE(2), AT(3), AT(4))                                                  \
  DO(compress, WHOLE(0), WHOLE(1), AT(2), SPARSE(3))                                                        \
  DO(patches, WHOLE(0), WHOLE(1), AT(2), SPARSE(3))                                                         \
  DO(mix, WHOLE(0), WHOLE(1), SPARSE(2), AT(5), WHOLE(6), AT(7), WHOLE(8))                                  \
  DO(pool, WHOLE(0), WHOLE(1), SPARSE(2), AT(5), SPARSE(6), AT(9))                                          \
  DO(packSymmetric, WHOLE(0), AT(1), WHOLE(2), REAL(3), AT(4))                                              \
  DO(transform, OPERATORS, AT(4), AT(5), AT(6))                                                             \
  DO(round, OPERATORS, SPARSE(4), AT(7), AT(8), AT(9))                                                      \
  DO(denseOutputs, PICKED, ROWS(7))                                                                         \
  DO(addDenseRows, PICKED, ROWS(7))                                                                         \
  DO(sparseOutputs, PICKED, SPARSE(7))                                                                      \
  DO(addSparseRows, PICKED, SPARSE(7))                                                                      \
  DO(addSparseGram, WHOLE(0), SPARSE(1), AT(4), ROWS(5), WHOLE(7))                                          \
  DO(addJagged, WHOLE(0), AT(1), AT(2), AT(3), WHOLE(3) == 0, AT(4), AT(5))                                 \
  DO(lossTerms, PICKED, AT(7), WHOLE(8), REAL(9), WHOLE(10), REAL(11))

#define DEFINE_CALL(kernel, ...)                                        \
  static napi_value call_##kernel(napi_env env, napi_callback_info info) { \
    Call call = readCall(env, info);                                    \
    call.backend.kernels->kernel(__VA_ARGS__);                          \
    return NULL;                                                        \
  }
EACH_KERNEL(DEFINE_CALL)

static napi_value call_clear(napi_env env, napi_callback_info info) {
  Call call = readCall(env, info);
  memset(AT(0), 0, WHOLE(1));
  return NULL;
}

static void freeBackend(napi_env env, void *backend, void *hint) { free(backend); }

// Large matrices fault in and are walked sooner on huge pages. The start of the memory is left out, to keep small runs small.
static void askForHugePages(char *memory) {
#ifdef MADV_HUGEPAGE
  const size_t start = (size_t)16 << 20, reserved = (size_t)1 << 32;
  madvise(memory + start, reserved - start, MADV_HUGEPAGE);
#endif
}

// open(instructionSet, memory): the kernels, bound to a typed array that begins where the memory does.
static napi_value openBackend(napi_env env, napi_callback_info info) {
  napi_value arguments[2], result;
  size_t count = 2;
  char name[16] = "";
  void *memory = NULL;
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
  napi_get_value_string_utf8(env, arguments[0], name, sizeof name, NULL);
  napi_get_typedarray_info(env, arguments[1], NULL, NULL, &memory, NULL, NULL);

  const Kernels *sets[MOST_SETS], *kernels = NULL;
  for (size_t i = usableSets(sets); i-- > 0;) {
    if (strcmp(sets[i]->name, name) == 0) kernels = sets[i];
  }
  Backend *backend = kernels && memory ? malloc(sizeof *backend) : NULL;
  if (!backend) {
    napi_throw_error(env, NULL, "open needs a usable instruction set and a typed array");
    return NULL;
  }
  *backend = (Backend){kernels, memory};
  askForHugePages(memory);

#define METHOD(kernel, ...) {.utf8name = #kernel, .method = call_##kernel, .data = backend},
  napi_property_descriptor methods[] = {EACH_KERNEL(METHOD) METHOD(clear, )};
  napi_create_object(env, &result);
  napi_define_properties(env, result, sizeof methods / sizeof *methods, methods);
  napi_add_finalizer(env, result, backend, freeBackend, NULL, NULL);
  return result;
}

NAPI_MODULE_INIT() {
  const Kernels *sets[MOST_SETS];
  napi_value names, name;
  napi_create_array(env, &names);
  for (size_t i = 0, count = usableSets(sets); i < count; i++) {
    napi_create_string_utf8(env, sets[i]->name, NAPI_AUTO_LENGTH, &name);
    napi_set_element(env, names, i, name);
  }
  napi_property_descriptor properties[] = {
      {.utf8name = "instructionSets", .value = names},
      {.utf8name = "open", .method = openBackend},
  };
  napi_define_properties(env, exports, 2, properties);
  return exports;
}
