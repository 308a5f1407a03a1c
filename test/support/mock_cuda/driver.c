// Stands in for libcuda: runs each launch on the CPU, block by block and thread by thread.
//
// The host cannot dereference a device address, and every access to one is checked. Variables:
//   MOCK_CUDA_FAIL=NAME:CODE  the function NAME returns CODE
//   MOCK_CUDA_SM=N            the compute capability, by default 90
//   MOCK_CUDA_LAST_BLOCKS=N   launches run only their last N blocks

#include "ptx.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, INVALID_PTX = 218, INVALID_CONTEXT = 201 };
enum { NOT_FOUND = 500, CAPABILITY_MAJOR = 75 };
enum { OFFSET_BITS = 40, MAX_ALLOCATIONS = 1 << 16 };
static const uint64_t DEVICE_BIT = 1ull << 62, CAPACITY = 16ull << 30;

static struct {
  char *data;
  uint64_t bytes;
} allocations[MAX_ALLOCATIONS];
static _Atomic int allocation_count;
static _Thread_local int context_depth;
static _Thread_local char calls[1 << 12];

void die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("mock CUDA: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  abort();
}

void *device_memory(uint64_t address, uint64_t bytes) {
  uint64_t number = (address ^ DEVICE_BIT) >> OFFSET_BITS, offset = address % (1ull << OFFSET_BITS);
  if (number >= MAX_ALLOCATIONS || offset + bytes > allocations[number].bytes)
    die("%lu bytes at %#lx are out of bounds", bytes, address);
  return allocations[number].data + offset;
}

// What this thread has called since it last asked, with the stream of each call that takes one.
const char *mock_take_calls(void) {
  const char *taken = strdup(calls);
  calls[0] = 0;
  return taken;
}

static int setting(const char *name, int otherwise) {
  return getenv(name) ? atoi(getenv(name)) : otherwise;
}

static int begin(const char *name, bool needs_context, const void *stream) {
  size_t used = strlen(calls), length = strlen(name);
  snprintf(calls + used, sizeof calls - used, stream ? "%s@%zu " : "%s ", name, (size_t)stream);
  const char *failing = getenv("MOCK_CUDA_FAIL");
  if (failing && !strncmp(failing, name, length) && failing[length] == ':')
    return atoi(failing + length + 1);
  return needs_context && context_depth == 0 ? INVALID_CONTEXT : SUCCESS;
}

// Defines a function that does `work` unless it is to fail.
#define CALL(name, parameters, needs_context, stream, work)                                        \
  int name parameters {                                                                            \
    int status = begin(#name, needs_context, stream);                                              \
    if (status == SUCCESS) work;                                                                   \
    return status;                                                                                 \
  }

static int allocate(uint64_t *address, uint64_t bytes) {
  if (bytes == 0) return INVALID_VALUE;
  if (bytes > CAPACITY) return OUT_OF_MEMORY;
  uint64_t number = allocation_count++;
  if (number >= MAX_ALLOCATIONS) die("too many allocations");
  allocations[number].data = calloc(allocations[number].bytes = bytes, 1);
  *address = DEVICE_BIT | number << OFFSET_BITS;
  return allocations[number].data ? SUCCESS : OUT_OF_MEMORY;
}

static void release(uint64_t address) {
  free(device_memory(address, 1));
  allocations[(address ^ DEVICE_BIT) >> OFFSET_BITS].bytes = 0;
}

static int load(Kernel **module, const char *ptx) {
  const char *target = strstr(ptx, ".target sm_");
  if (!target || atoi(strchr(target, '_') + 1) > setting("MOCK_CUDA_SM", 90)) return INVALID_PTX;
  *module = parse_module(ptx);
  return SUCCESS;
}

static int find(Kernel **found, Kernel *kernel, const char *name) {
  while (kernel && strcmp(kernel->name, name)) kernel = kernel->next;
  return (*found = kernel) ? SUCCESS : NOT_FOUND;
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static char *text(const char *prefix, int code) {
  char *text = malloc(64);
  snprintf(text, 64, "%s%d", prefix, code);
  return text;
}

CALL(cuInit, (unsigned flags), false, NULL, {})
CALL(cuGetErrorName, (int code, char **name), false, NULL, *name = text("MOCK_", code))
CALL(cuGetErrorString, (int code, char **name), false, NULL, *name = text("mock error ", code))
CALL(cuDeviceGet, (int *device, int ordinal), false, NULL, *device = ordinal)
CALL(cuDeviceGetName, (char *name, int length, int device), false, NULL, strcpy(name, "mock"))
CALL(cuDeviceGetAttribute, (int *value, int attribute, int device), false, NULL, {
  int capability = setting("MOCK_CUDA_SM", 90);
  *value = attribute == CAPABILITY_MAJOR ? capability / 10 : capability % 10;
})
CALL(cuDevicePrimaryCtxRetain, (void **context, int device), false, NULL, *context = allocations)
CALL(cuDevicePrimaryCtxRelease_v2, (int device), false, NULL, {})
CALL(cuCtxPushCurrent_v2, (void *context), false, NULL, context_depth++)
CALL(cuCtxPopCurrent_v2, (void **context), true, NULL, context_depth--)
CALL(cuCtxGetDevice, (int *device), true, NULL, *device = 0)
CALL(cuCtxSynchronize, (void), true, NULL, {})
CALL(cuStreamSynchronize, (void *stream), true, stream, {})

CALL(cuMemAlloc_v2, (uint64_t *address, size_t bytes), true, NULL,
     status = allocate(address, bytes))
CALL(cuMemFree_v2, (uint64_t address), true, NULL, release(address))
CALL(cuMemsetD8Async, (uint64_t to, unsigned char byte, size_t bytes, void *stream), true, stream,
     memset(device_memory(to, bytes), byte, bytes))
CALL(cuMemcpyHtoDAsync_v2, (uint64_t to, void *from, size_t bytes, void *stream), true, stream,
     memcpy(device_memory(to, bytes), from, bytes))
CALL(cuMemcpyDtoHAsync_v2, (void *to, uint64_t from, size_t bytes, void *stream), true, stream,
     memcpy(to, device_memory(from, bytes), bytes))
CALL(cuMemcpyDtoDAsync_v2, (uint64_t to, uint64_t from, size_t bytes, void *stream), true, stream,
     memcpy(device_memory(to, bytes), device_memory(from, bytes), bytes))

CALL(cuEventCreate, (double **event, unsigned flags), true, NULL, *event = malloc(sizeof(double)))
CALL(cuEventDestroy_v2, (double *event), true, NULL, free(event))
CALL(cuEventRecord, (double *event, void *stream), true, stream, *event = milliseconds())
CALL(cuEventElapsedTime, (float *time, double *start, double *end), true, NULL,
     *time = *end - *start)

CALL(cuModuleLoadData, (Kernel **module, const char *ptx), true, NULL, status = load(module, ptx))
CALL(cuModuleUnload, (Kernel *module), true, NULL, {})
CALL(cuModuleGetFunction, (Kernel **kernel, Kernel *module, const char *name), true, NULL,
     status = find(kernel, module, name))

int cuLaunchKernel(Kernel *kernel, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra) {
  int status = begin("cuLaunchKernel", true, stream);
  if (status != SUCCESS) return status;
  if (blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > 1024) return INVALID_VALUE;
  if (grid_y * grid_z * block_y * block_z != 1) die("the grid has several dimensions");
  for (int index = 0; index < kernel->parameter_count; index++)
    memcpy(&kernel->slots[kernel->parameters[index].slot], arguments[index],
           kernel->parameters[index].bytes);
  // Backwards, so that a kernel which counts on the order of its threads goes wrong.
  unsigned wanted = setting("MOCK_CUDA_LAST_BLOCKS", INT32_MAX);
  for (unsigned block = blocks; block-- > 0 && wanted-- > 0;) run_block(kernel, block, threads);
  return SUCCESS;
}
