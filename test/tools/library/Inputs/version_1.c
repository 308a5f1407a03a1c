/* A library as version 1 of the interface lays it out, with no header that could change.
   It negates a vector of i32. */

#include <stddef.h>
#include <stdint.h>

struct parameter {
  const char *name;
  int32_t type;
  size_t rank;
  const int64_t *shape;
};

struct input {
  const int32_t *data;
  int32_t type;
  size_t rank;
  const int64_t *shape;
  int32_t device;
};

struct output {
  void *buffer;
  size_t capacity;
  int32_t device;
  void *data;
  size_t size;
  const int64_t *shape;
};

static int32_t result[64];
static const struct parameter vector = {"v", 4, 1, (const int64_t[]){-1}};

static int32_t begin(const void *model, size_t threads, void **session) {
  *session = result;
  return 0;
}

static void end(void *session) {}
static const char *error(void) { return "too long"; }

static int32_t call(void *session, const struct input *in, size_t inputs, struct output *out,
                    size_t outputs, void *stream) {
  if (in->shape[0] > 64 || in->type != 4 || in->rank != 1 || in->device || out->buffer) return 1;
  for (int index = 0; index < in->shape[0]; index++) result[index] = -in->data[index];
  out->data = result, out->size = 4 * in->shape[0], out->shape = in->shape;
  return 0;
}

static const struct {
  uint32_t version;
  int32_t device;
  size_t input_count;
  const struct parameter *inputs;
  size_t output_count;
  const struct parameter *outputs;
  void *open, *call, *close, *error;
} model = {VERSION, 0, 1, &vector, 1, &vector, begin, call, end, error};

const void *ferrolect_get_model(void) { return &model; }
