// Runs the threads of a block in turn, each up to its next shuffle or barrier.
//
// It refuses what a GPU would leave to chance: threads that wait at different places, and shared
// memory that is read unwritten, or that two threads use between barriers while one writes it.

#include "ptx.h"
#include <stdlib.h>
#include <string.h>

enum { WARP = 32, SEVERAL = -1 };

static _Thread_local struct {
  char data[SHARED_BYTES];
  struct Use {
    int writer, written_in, reader, read_in;
  } uses[SHARED_BYTES];
  int thread, phase; // the barriers that have been passed, plus one
  const Kernel *kernel;
} block;

void *shared_memory(uint64_t address, uint64_t bytes, bool is_write) {
  uint64_t number = (address >> 32) - 1, offset = (uint32_t)address;
  const Kernel *kernel = block.kernel;
  if (number >= kernel->shared_count || offset + bytes > kernel->shared[number].bytes)
    die("%s uses shared memory out of bounds", kernel->name);
  offset += kernel->shared[number].start;
  for (struct Use *use = block.uses + offset; use < block.uses + offset + bytes; use++) {
    bool is_just_read = use->read_in == block.phase && use->reader != block.thread;
    if ((use->written_in == block.phase && use->writer != block.thread) || (is_write && is_just_read))
      die("%s has a race in shared memory", kernel->name);
    if (is_write) {
      use->writer = block.thread, use->written_in = block.phase;
    } else {
      if (!use->written_in) die("%s reads shared memory that nothing wrote", kernel->name);
      use->reader = is_just_read ? SEVERAL : block.thread, use->read_in = block.phase;
    }
  }
  return block.data + offset;
}

static void shuffle(const Instruction *it, Thread *warp) {
  const int *at = it->operands;
  uint32_t values[WARP];
  for (int lane = 0; lane < WARP; lane++) values[lane] = warp[lane].slots[at[1]];
  for (int lane = 0; lane < WARP; lane++) {
    uint64_t *slots = warp[lane].slots;
    if (it->count != 5 || slots[at[3]] != WARP - 1 || (uint32_t)slots[at[4]] != UINT32_MAX)
      die("only whole warps may shuffle");
    slots[at[0]] = values[(lane ^ slots[at[2]]) % WARP];
  }
}

// The barrier at which a warp has stopped, or null if it has ended.
static const Instruction *run_warp(Thread *threads, int first) {
  for (;;) {
    const Instruction *stop = NULL;
    for (int lane = WARP; lane-- > 0;) {
      const Instruction *own = run_thread(block.kernel, &threads[block.thread = first + lane]);
      if (lane < WARP - 1 && own != stop) die("a warp of %s has diverged", block.kernel->name);
      stop = own;
    }
    if (!stop || stop->opcode == OP_bar) return stop;
    shuffle(stop, threads + first);
  }
}

static void run_together(const Kernel *kernel, int count) {
  if (count % WARP) die("%s has a partial warp", kernel->name);
  size_t bytes = kernel->slot_count * sizeof(uint64_t);
  Thread *threads = malloc(count * sizeof(Thread));
  for (int number = 0; number < count; number++) {
    threads[number] = (Thread){memcpy(malloc(bytes), kernel->slots, bytes), kernel->code};
    threads[number].slots[SLOT_THREAD] = number;
  }
  block.kernel = kernel;
  memset(block.uses, 0, kernel->shared_bytes * sizeof(struct Use));
  const Instruction *stop = kernel->code;
  for (block.phase = 1; stop; block.phase++)
    for (int first = count - WARP; first >= 0; first -= WARP) {
      const Instruction *own = run_warp(threads, first);
      if (first < count - WARP && own != stop) die("a block of %s has diverged", kernel->name);
      stop = own;
    }
  for (int number = 0; number < count; number++) free(threads[number].slots);
  free(threads);
}

void run_block(Kernel *kernel, uint32_t number, int threads) {
  kernel->slots[SLOT_BLOCK] = number;
  if (kernel->cooperates) return run_together(kernel, threads);
  while (threads-- > 0) {
    kernel->slots[SLOT_THREAD] = threads;
    run_thread(kernel, &(Thread){kernel->slots, kernel->code});
  }
}
