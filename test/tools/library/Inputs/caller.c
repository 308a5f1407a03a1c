#include "libscale.h"
#include "2nd copy.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 40001, COUNT = 3 * ROWS, THREADS = 4 };
static const int64_t SHAPE[] = {ROWS, 3};
static const float WEIGHTS[] = {1, 2, 4};
static float x[COUNT], y[COUNT];
static const ferrolect_model *model;

/* Counts the allocations of this thread, the library's included. */
static __thread int allocations;
void *__libc_malloc(size_t), *__libc_realloc(void *, size_t), *__libc_memalign(size_t, size_t);
void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *realloc(void *old, size_t size) { return allocations++, __libc_realloc(old, size); }
int posix_memalign(void **memory, size_t alignment, size_t size) {
  return allocations++, !(*memory = __libc_memalign(alignment, size));
}

static ferrolect_input input(const void *data, const int64_t *shape) {
  return (ferrolect_input){data, FERROLECT_F32, 2, shape, FERROLECT_CPU};
}

/* Calls the model on `first`, which holds x after `steps - 1` such calls, and checks the result. */
static void *step(ferrolect_session *session, const void *first, void *buffer, int steps) {
  ferrolect_input inputs[] = {input(first, SHAPE), input(y, SHAPE)};
  ferrolect_output outputs[2] = {{.buffer = buffer, .capacity = sizeof x}};
  assert(model->call(session, inputs, 2, outputs, 2, NULL) == FERROLECT_OK);
  assert(outputs[0].size == sizeof x && outputs[1].size == COUNT && outputs[1].shape[0] == ROWS);
  assert(!buffer || outputs[0].data == buffer);
  for (int index = 0; index < COUNT; index++) {
    float before = 0, after = x[index], got;
    for (int done = 0; done < steps; done++)
      after = (before = after) * WEIGHTS[index % 3] + y[index];
    memcpy(&got, (char *)outputs[0].data + sizeof got * index, sizeof got);
    assert(got == after && ((char *)outputs[1].data)[index] == (before < y[index]));
  }
  return outputs[0].data;
}

static void *work(void *shared) {
  ferrolect_session *own;
  assert(model->open(model, 0, &own) == FERROLECT_OK);
  float *buffer = malloc(sizeof x);
  char *flags = malloc(COUNT);
  for (int round = 0; round < 10; round++) {
    const float *expected = step(own, x, NULL, 1);
    ferrolect_input inputs[] = {input(x, SHAPE), input(y, SHAPE)};
    ferrolect_output outputs[] = {{.buffer = buffer, .capacity = sizeof x},
                                  {.buffer = flags, .capacity = COUNT}};
    assert(model->call(shared, inputs, 2, outputs, 2, NULL) == FERROLECT_OK);
    assert(memcmp(buffer, expected, sizeof x) == 0);
  }
  model->close(own);
  return NULL;
}

static void refused(ferrolect_status got, ferrolect_status status, const char *text) {
  assert(got == status && strstr(model->error(), text));
}

static void refusals(ferrolect_session *session) {
  const int64_t two[] = {2, 3}, wide[] = {2, 4}, negative[] = {-2, 3}, empty[] = {0, 3};
  ferrolect_input inputs[] = {input(x, SHAPE), input(y, SHAPE)};
  ferrolect_output outputs[2] = {{.buffer = NULL}};
#define CALL() model->call(session, inputs, 2, outputs, 2, NULL)
#define INVALID(call, text) refused(call, FERROLECT_INVALID_ARGUMENT, text)
  INVALID(model->open(NULL, 0, NULL), "NULL");
  INVALID(model->call(NULL, inputs, 2, outputs, 2, NULL), "the session is NULL");
  INVALID(model->call(session, NULL, 2, outputs, 2, NULL), "NULL");
  INVALID(model->call(session, inputs, 1, outputs, 2, NULL), "takes 2 inputs, but got 1");
  INVALID(model->call(session, inputs, 2, outputs, 1, NULL), "output_count must be 2");
  INVALID((inputs[0] = input(x, wide), CALL()), "input 'pixels' must be tensor<?x3xf32>");
  INVALID((inputs[0] = input(x, negative), CALL()), "input #0: the shape [-2, 3]");
  INVALID((inputs[0] = input(x, NULL), CALL()), "input #0: its shape is NULL");
  INVALID((inputs[0] = input(NULL, two), CALL()), "input #0: its data is NULL");
  INVALID((inputs[0] = input(x, two), inputs[0].type = 99, CALL()), "99 is not a ferrolect_type");
  INVALID((inputs[0] = input(x, two), inputs[0].device = FERROLECT_CUDA, CALL()), "CUDA memory");
  inputs[0] = input(x, two);
  refused(CALL(), FERROLECT_CHECK_FAILED, "cannot broadcast extents 2 and 40001");

  float small[5];
  inputs[1] = input(y, two);
  outputs[0] = (ferrolect_output){.buffer = small, .capacity = sizeof small};
  refused(CALL(), FERROLECT_OUTPUT_TOO_SMALL, "output #0 needs 24 bytes, but its buffer has 20");
  assert(outputs[0].size == 24 && outputs[1].size == 6 && outputs[1].shape[0] == 2);
  inputs[0] = inputs[1] = input(NULL, empty);
  assert(CALL() == FERROLECT_OK && outputs[0].size == 0);
}

int main(void) {
  for (int index = 0; index < COUNT; index++) x[index] = index % 1000, y[index] = index % 777;
  model = scale_model();
  assert(model->version == FERROLECT_VERSION && model->device == FERROLECT_CPU);
  assert(model->input_count == 2 && model->output_count == 2);
  assert(!strcmp(model->inputs[1].name, "*/ \"odd\" ?\?/\n\\ é") && !model->outputs[1].name);
  assert(model->outputs[1].type == FERROLECT_BOOL && model->inputs[0].type == FERROLECT_F32);
  assert(model->inputs[0].shape[0] == FERROLECT_DYNAMIC && model->inputs[0].shape[1] == 3);
  assert(lib2nd_copy_model()->inputs[0].shape[0] == 7);

  ferrolect_session *session;
  refused(model->open(model, -1, &session), FERROLECT_SYSTEM_ERROR, "cannot start the threads");
  assert(model->open(model, 3, &session) == FERROLECT_OK);
  refusals(session);

  char *buffer = aligned_alloc(64, sizeof x / 64 * 64 + 128);
  for (int round = 0; round < 2; round++) {
    allocations = 0;
    step(session, x, buffer, 1);
    step(session, buffer, buffer, 2);
    step(session, step(session, x, buffer + 1, 1), NULL, 2);
    step(session, step(session, step(session, x, NULL, 1), NULL, 2), NULL, 3);
    assert((allocations == 0) == (round == 1));
  }

  pthread_t threads[THREADS];
  for (int index = 0; index < THREADS; index++)
    pthread_create(&threads[index], NULL, work, session);
  for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
  model->close(session);
  model->close(NULL);
  return 0;
}
