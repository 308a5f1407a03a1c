/* The interface of a library made by `ferrolect compile --emit so`. */
#ifndef FERROLECT_H
#define FERROLECT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions only add constants, and fields at the end of ferrolect_model. */
#define FERROLECT_VERSION 1

/* A parameter's extent that each call chooses. */
#define FERROLECT_DYNAMIC (-1)

typedef int32_t ferrolect_status;
enum {
  FERROLECT_OK = 0,
  FERROLECT_INVALID_ARGUMENT = 1, /* a wrong count, type or shape, or a null pointer */
  FERROLECT_CHECK_FAILED = 2,     /* the model refused, e.g. extents that do not broadcast */
  FERROLECT_OUT_OF_MEMORY = 3,
  FERROLECT_OUTPUT_TOO_SMALL = 4, /* every output's size and shape are set, for another try */
  FERROLECT_UNSUPPORTED_CPU = 5,
  FERROLECT_DEVICE_ERROR = 6, /* no GPU, or its driver failed */
  FERROLECT_SYSTEM_ERROR = 7
};

typedef int32_t ferrolect_type;
enum {
  FERROLECT_BOOL = 1, /* a byte that is 0 or 1 */
  FERROLECT_I8 = 2,
  FERROLECT_I16 = 3,
  FERROLECT_I32 = 4,
  FERROLECT_I64 = 5,
  FERROLECT_U8 = 6,
  FERROLECT_U16 = 7,
  FERROLECT_U32 = 8,
  FERROLECT_U64 = 9,
  FERROLECT_F16 = 10,
  FERROLECT_BF16 = 11,
  FERROLECT_F32 = 12,
  FERROLECT_F64 = 13
};

typedef int32_t ferrolect_device;
enum { FERROLECT_CPU = 0, FERROLECT_CUDA = 1 };

/* What the model takes or returns at one position. */
typedef struct ferrolect_parameter {
  const char *name; /* UTF-8, or NULL */
  ferrolect_type type;
  size_t rank;
  const int64_t *shape;
} ferrolect_parameter;

/* A dense row-major tensor. A CUDA model takes both host and device memory. */
typedef struct ferrolect_input {
  const void *data;
  ferrolect_type type;
  size_t rank;
  const int64_t *shape;
  ferrolect_device device; /* where data lies */
} ferrolect_input;

/* Where a result goes. All zeros asks for host memory that the session owns. */
typedef struct ferrolect_output {
  void *buffer; /* the caller's memory, or NULL; aligned to 64 bytes, it saves a copy */
  size_t capacity; /* of buffer, in bytes */
  ferrolect_device device;
  /* The call sets these. What the session owns lasts until its next call returns. */
  void *data;
  size_t size; /* in bytes */
  const int64_t *shape;
} ferrolect_output;

/* The threads and memory that calls reuse. Calls on one session take turns. */
typedef struct ferrolect_session ferrolect_session;

typedef struct ferrolect_model {
  uint32_t version;
  ferrolect_device device;
  size_t input_count;
  const ferrolect_parameter *inputs;
  size_t output_count;
  const ferrolect_parameter *outputs;

  /* With threads = 0, the model's sessions share one thread for each core. */
  ferrolect_status (*open)(const struct ferrolect_model *model, size_t threads,
                           ferrolect_session **session);
  /* stream is a CUstream or NULL. If all tensors are on the device, the call only queues work. */
  ferrolect_status (*call)(ferrolect_session *session, const ferrolect_input *inputs,
                           size_t input_count, ferrolect_output *outputs, size_t output_count,
                           void *stream);
  void (*close)(ferrolect_session *session);
  /* Why this thread's last failed open or call failed. It lasts until the next one does. */
  const char *(*error)(void);
} ferrolect_model;

/* For dlsym. A program that links to libraries calls each one's own NAME_model instead. */
const ferrolect_model *ferrolect_get_model(void);

#ifdef __cplusplus
}
#endif

#endif
