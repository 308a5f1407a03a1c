// Calls the entry of an object from `ferrolect compile --emit obj`, on one thread.
//
// Standard input, in 64-bit words: the number of inputs; for each its rank, shape, size in bytes
// and data; the number of results; for each its rank and element size.
// Standard output: the shape and data of each result.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_SLOTS = 4096, RANGES_PER_LOOP = 3 };

typedef struct {
  const void *data;
  const int64_t *shape;
} Input;

typedef struct Frame Frame;
typedef void Kernel(const void *arguments, int64_t begin, int64_t end);

struct Frame {
  const Input *inputs;
  void *(*result)(Frame *, int64_t index, const int64_t *shape);
  void *(*scratch)(Frame *, int64_t slot, const int64_t *shape, int64_t rank, int64_t size);
  void (*parallel)(Frame *, Kernel *, const void *arguments, int64_t count, int64_t grain);
  void (*fail)(Frame *, const char *message, int64_t length, const int64_t *numbers, int64_t count);
};

int32_t ferrolect_entry(Frame *frame);

typedef struct {
  int64_t rank, element_size, bytes, *shape;
  void *data;
} Buffer;

static Buffer *results, slots[MAX_SLOTS];

// Every buffer ends where an unreadable page begins, so that reaching past its end is a signal.
static void *zeros(int64_t bytes) {
  size_t page = sysconf(_SC_PAGESIZE), rounded = (bytes / page + 1) * page;
  char *data = mmap(NULL, rounded + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED || mprotect(data + rounded, page, PROT_NONE) != 0) abort();
  return data + rounded - bytes;
}

static void *read_bytes(int64_t bytes) {
  void *data = zeros(bytes);
  if (fread(data, 1, bytes, stdin) != (size_t)bytes) abort();
  return data;
}

static int64_t read_word(void) { return *(int64_t *)read_bytes(8); }

static void *fit(Buffer *buffer, const int64_t *shape, int64_t rank, int64_t bytes) {
  for (int64_t axis = 0; axis < rank; axis++) bytes *= shape[axis];
  if (!buffer->data || bytes != buffer->bytes) buffer->data = zeros(buffer->bytes = bytes);
  return buffer->data;
}

static void *result(Frame *frame, int64_t index, const int64_t *shape) {
  Buffer *buffer = &results[index];
  buffer->shape = memcpy(zeros(8 * buffer->rank), shape, 8 * buffer->rank);
  return fit(buffer, shape, buffer->rank, buffer->element_size);
}

static void *scratch(Frame *frame, int64_t slot, const int64_t *shape, int64_t rank, int64_t size) {
  if (slot >= MAX_SLOTS) abort();
  return fit(&slots[slot], shape, rank, size);
}

// Splits each loop as several threads would.
static void parallel(Frame *frame, Kernel *kernel, const void *arguments, int64_t count,
                     int64_t grain) {
  for (int64_t range = 0; range < RANGES_PER_LOOP; range++) {
    int64_t begin = count * range / RANGES_PER_LOOP, end = count * (range + 1) / RANGES_PER_LOOP;
    if (begin < end) kernel(arguments, begin, end);
  }
}

static void fail(Frame *frame, const char *message, int64_t length, const int64_t *numbers,
                 int64_t count) {
  for (int64_t at = 0; at < length; at++) {
    if (count > 0 && at + 1 < length && memcmp(message + at, "{}", 2) == 0) {
      fprintf(stderr, "%lld", (long long)*numbers++);
      count--, at++;
    } else {
      fputc(message[at], stderr);
    }
  }
}

int main(void) {
  int64_t input_count = read_word();
  Input *inputs = zeros(input_count * sizeof(Input));
  for (int64_t index = 0; index < input_count; index++) {
    inputs[index].shape = read_bytes(8 * read_word());
    inputs[index].data = read_bytes(read_word());
  }
  int64_t result_count = read_word();
  results = zeros(result_count * sizeof(Buffer));
  for (int64_t index = 0; index < result_count; index++) {
    results[index].rank = read_word();
    results[index].element_size = read_word();
  }

  Frame frame = {inputs, result, scratch, parallel, fail};
  if (ferrolect_entry(&frame) != 0) return 1;

  for (Buffer *buffer = results; buffer < results + result_count; buffer++) {
    fwrite(buffer->shape, 8, buffer->rank, stdout);
    fwrite(buffer->data, 1, buffer->bytes, stdout);
  }
  return 0;
}
