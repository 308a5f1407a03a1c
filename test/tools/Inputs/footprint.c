/* Calls a model on zeros. Prints how often each call allocates, and then the bytes of stack that
   the calls took. A dynamic extent is 8. */

#include "model.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { CALLS = 4, DYNAMIC_EXTENT = 8, MAX_RANK = 64, STACK_BYTES = 64 << 20 };

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t),
    *__libc_memalign(size_t, size_t);

static atomic_int count;

void *malloc(size_t size) { return count++, __libc_malloc(size); }
void *calloc(size_t items, size_t size) { return count++, __libc_calloc(items, size); }
void *realloc(void *old, size_t size) { return count++, __libc_realloc(old, size); }
int posix_memalign(void **result, size_t alignment, size_t size) {
  count++;
  return !(*result = __libc_memalign(alignment, size));
}

static void check(ferrolect_status status) {
  if (status == FERROLECT_OK) return;
  fprintf(stderr, "%s\n", model_model()->error());
  exit(1);
}

static void *call(void *unused) {
  const ferrolect_model *model = model_model();
  ferrolect_session *session;
  check(model->open(model, 2, &session));
  ferrolect_input inputs[model->input_count];
  int64_t shapes[model->input_count][MAX_RANK];
  for (size_t index = 0; index < model->input_count; index++) {
    ferrolect_parameter own = model->inputs[index];
    size_t elements = 1;
    for (size_t axis = 0; axis < own.rank; axis++)
      elements *= shapes[index][axis] = own.shape[axis] < 0 ? DYNAMIC_EXTENT : own.shape[axis];
    inputs[index] = (ferrolect_input){calloc(elements, 8), own.type, own.rank, shapes[index]};
  }
  ferrolect_output *outputs = calloc(model->output_count, sizeof *outputs);
  for (int number = 0; number < CALLS; number++) {
    int before = count;
    check(model->call(session, inputs, model->input_count, outputs, model->output_count, NULL));
    printf("%d\n", count - before);
  }
  return unused;
}

int main(void) {
  static _Alignas(4096) char stack[STACK_BYTES];
  pthread_t thread;
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) || pthread_attr_setstack(&attributes, stack, STACK_BYTES) ||
      pthread_create(&thread, &attributes, call, NULL) || pthread_join(thread, NULL))
    return 1;
  size_t untouched = 0;
  while (!stack[untouched]) untouched++;
  printf("%zu\n", STACK_BYTES - untouched);
}
