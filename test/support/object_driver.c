// Calls the entry of an object from `ferrolect compile --emit obj` twice, on one thread. In the
// first call every buffer starts right after an unreadable page, and in the second it ends right
// before one. Inputs are read-only, results start as garbage, and both calls must give the same.
//
// Standard input, in 64-bit words: the number of inputs; for each its rank, shape, size in bytes
// and data; the number of results; for each its rank and element size.
// Standard output: the shape and data of each result.

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_SLOTS = 4096, RANGES_PER_LOOP = 3, GARBAGE = 0x7b };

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
  int64_t rank, element_size, bytes, most_bytes, *shape;
  void *data;
} Buffer;

static Buffer *results, slots[MAX_SLOTS];
static bool guards_end;

// Zeros, or a read-only copy of `contents`, in pages that have an unreadable one on either side.
static void *guarded(int64_t bytes, const void *contents) {
  size_t page = sysconf(_SC_PAGESIZE), rounded = (bytes + page - 1) / page * page;
  char *pages = mmap(NULL, rounded + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, rounded, PROT_READ | PROT_WRITE) != 0) abort();
  char *data = pages + page + (guards_end ? rounded - bytes : 0);
  if (contents) {
    memcpy(data, contents, bytes);
    if (mprotect(pages + page, rounded, PROT_READ) != 0) abort();
  }
  return data;
}

static void *read_bytes(int64_t bytes) {
  void *data = malloc(bytes + 1);
  if (fread(data, 1, bytes, stdin) != (size_t)bytes) abort();
  return data;
}

static int64_t read_word(void) { return *(int64_t *)read_bytes(8); }

static int64_t bytes_of(const int64_t *shape, int64_t rank, int64_t bytes) {
  for (int64_t axis = 0; axis < rank; axis++) bytes *= shape[axis];
  return bytes;
}

static void *result(Frame *frame, int64_t index, const int64_t *shape) {
  Buffer *buffer = &results[index];
  buffer->shape = guarded(8 * buffer->rank, shape);
  buffer->bytes = bytes_of(shape, buffer->rank, buffer->element_size);
  return buffer->data = memset(guarded(buffer->bytes, NULL), GARBAGE + guards_end, buffer->bytes);
}

// A slot is zero only when it grows beyond every earlier request.
static void *scratch(Frame *frame, int64_t index, const int64_t *shape, int64_t rank, int64_t size) {
  if (index >= MAX_SLOTS) abort();
  Buffer *slot = &slots[index];
  int64_t bytes = bytes_of(shape, rank, size);
  void *data = guarded(bytes, NULL);
  if (bytes > slot->most_bytes) {
    slot->most_bytes = bytes;
  } else if (bytes > 0) {
    memcpy(memset(data, GARBAGE, bytes), slot->data, bytes < slot->bytes ? bytes : slot->bytes);
  }
  slot->bytes = bytes;
  return slot->data = data;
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

static void call(const Buffer *given, int64_t count) {
  Input *inputs = calloc(count, sizeof(Input));
  for (int64_t index = 0; index < count; index++) {
    inputs[index].shape = guarded(8 * given[index].rank, given[index].shape);
    inputs[index].data = guarded(given[index].bytes, given[index].data);
  }
  Frame frame = {inputs, result, scratch, parallel, fail};
  if (ferrolect_entry(&frame) != 0) exit(1);
}

int main(void) {
  int64_t input_count = read_word();
  Buffer *inputs = calloc(input_count, sizeof(Buffer));
  for (Buffer *input = inputs; input < inputs + input_count; input++) {
    input->shape = read_bytes(8 * (input->rank = read_word()));
    input->data = read_bytes(input->bytes = read_word());
  }
  int64_t result_count = read_word();
  results = calloc(result_count, sizeof(Buffer));
  for (Buffer *buffer = results; buffer < results + result_count; buffer++) {
    buffer->rank = read_word();
    buffer->element_size = read_word();
  }

  call(inputs, input_count);
  Buffer *first = guarded(result_count * sizeof(Buffer), results);
  guards_end = true;
  call(inputs, input_count);

  for (Buffer *buffer = results; buffer < results + result_count; buffer++, first++) {
    if (buffer->bytes != first->bytes || memcmp(buffer->data, first->data, first->bytes) != 0) {
      fprintf(stderr, "result %td differs between two calls\n", buffer - results);
      return 2;
    }
    fwrite(buffer->shape, 8, buffer->rank, stdout);
    fwrite(buffer->data, 1, buffer->bytes, stdout);
  }
  return 0;
}
