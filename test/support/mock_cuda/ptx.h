// An interpreter for the PTX that LLVM writes for our kernels, after NVIDIA's PTX ISA.
//
// It refuses what it does not know, and also whatever a GPU may round in its own way: approximate
// and flushing instructions, and sums and products that the assembler is free to fuse.

#include <stdbool.h>
#include <stdint.h>

#define OPCODES(X)                                                                                 \
  X(abs) X(add) X(and) X(bfe) X(bfi) X(bra) X(clz) X(copysign) X(cvt) X(cvta) X(div) X(fma) X(ld)  \
  X(mad) X(max) X(min) X(mov) X(mul) X(neg) X(not) X(or) X(popc) X(prmt) X(rcp) X(rem) X(ret)      \
  X(selp) X(setp) X(shf) X(shl) X(shr) X(sqrt) X(st) X(sub) X(xor) X(bar) X(shfl)

// Comparisons come first, in the order that `holds` relies on.
#define MODIFIERS(X)                                                                               \
  X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan)      \
  X(lo) X(hi) X(wide) X(rn) X(rni) X(rzi) X(rmi) X(rpi) X(NaN) X(l) X(r) X(wrap) X(clamp)          \
  X(param) X(global) X(local) X(nc) X(to) X(uni) X(v2) X(v4) X(shared) X(sync) X(bfly)

#define AS_OPCODE(name) OP_##name,
#define AS_MODIFIER(name) MOD_##name,
typedef enum { OPCODES(AS_OPCODE) } Opcode;
typedef enum { MODIFIERS(AS_MODIFIER) } Modifier;

typedef struct {
  char kind; // b, s, u, f, p for a predicate, or g for bf16
  int bits;
  bool is_pair; // two of them in one register
} Type;

// Operands are slots: registers, parameters, labels and immediates alike.
typedef struct {
  Opcode opcode;
  uint64_t modifiers;
  Type type, source;
  int guard; // the predicate's slot, or 0
  bool is_guard_negated;
  int operands[12], count;
  int written; // how many operands come before the first comma
  int64_t offset;
} Instruction;

enum { SLOT_NONE, SLOT_THREAD, SLOT_BLOCK, MAX_PARAMETERS = 512 };
enum { SHARED_BYTES = 48 << 10, MAX_SHARED_BUFFERS = 64 };

typedef struct Kernel {
  char *name;
  Instruction *code;
  uint64_t *slots;
  int length, slot_count;
  struct {
    int slot, bytes;
  } parameters[MAX_PARAMETERS];
  int parameter_count;
  struct {
    int start, bytes;
  } shared[MAX_SHARED_BUFFERS];
  int shared_count, shared_bytes;
  bool has_local, cooperates;
  struct Kernel *next;
} Kernel;

typedef struct {
  uint64_t *slots;
  const Instruction *next;
} Thread;

Kernel *parse_module(const char *text);
void run_block(Kernel *kernel, uint32_t number, int threads);
// Returns the shuffle or the barrier at which it now waits, or null if it has ended.
const Instruction *run_thread(const Kernel *kernel, Thread *thread);

// The host's view of device memory. Ends the process if an access is out of bounds.
void *device_memory(uint64_t address, uint64_t bytes);
void *shared_memory(uint64_t address, uint64_t bytes, bool is_write);
_Noreturn void die(const char *format, ...);
