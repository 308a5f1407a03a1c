// Runs one thread of a kernel.

#include "ptx.h"
#include <math.h>
#include <string.h>

#define HAS(name) (it->modifiers >> MOD_##name & 1)

typedef __int128 Integer;
typedef union {
  uint64_t bits;
  _Float16 f16;
  float f32;
  double f64;
} Bits;

static uint64_t low(uint64_t value, int bits) {
  return bits >= 64 ? value : value & ((1ull << bits) - 1);
}

static bool is_float(Type type) { return type.kind == 'f' || type.kind == 'g'; }

static Integer to_integer(uint64_t bits, Type type) {
  int unused = 64 - type.bits;
  if (type.kind == 's') return (int64_t)(bits << unused) >> unused;
  return low(bits, type.bits);
}

static double to_real(uint64_t bits, Type type) {
  if (type.kind == 'g') return (Bits){bits << 16}.f32;
  return type.bits == 16 ? (Bits){bits}.f16 : type.bits == 32 ? (Bits){bits}.f32 : (Bits){bits}.f64;
}

// Below 64 bits a GPU has one NaN. Rounding a double again is harmless for + - * / and sqrt.
static uint64_t from_real(long double value, Type type) {
  if (type.bits == 64) return (Bits){.f64 = value}.bits;
  if (isnan(value)) return low(-1, type.bits - 1);
  if (type.kind == 'f' && type.bits == 16) return low((Bits){.f16 = value}.bits, 16);
  uint64_t single = low((Bits){.f32 = value}.bits, 32);
  if (type.kind == 'f') return single;
  if ((float)value != value) die("cannot round to bf16 from more than f32");
  return (single + 0x7fff + (single >> 16 & 1)) >> 16;
}

static uint64_t convert(const Instruction *it, Type to, uint64_t bits) {
  Type from = it->source;
  if (!is_float(from)) {
    Integer value = to_integer(bits, from);
    return is_float(to) ? from_real(value, to) : (uint64_t)to_integer(value, to);
  }
  double value = to_real(bits, from);
  value = HAS(rni) ? rint(value) : HAS(rzi) ? trunc(value) : value;
  value = HAS(rmi) ? floor(value) : HAS(rpi) ? ceil(value) : value;
  if (is_float(to)) return from_real(value, to);
  if (isnan(value)) return from.bits == 64 || to.bits == 64 ? 1ull << (to.bits - 1) : 0;
  Integer end = (Integer)1 << (to.bits - (to.kind == 's')), least = to.kind == 's' ? -end : 0;
  return value >= end ? end - 1 : value <= least ? least : (Integer)value;
}

static bool holds(const Instruction *it, uint64_t a, uint64_t b) {
  Type type = it->type;
  long double x = is_float(type) ? to_real(a, type) : (long double)to_integer(a, type);
  long double y = is_float(type) ? to_real(b, type) : (long double)to_integer(b, type);
  Modifier comparison = __builtin_ctzll(it->modifiers);
  if (comparison > MOD_nan) die("unknown comparison");
  if (isnan(x) || isnan(y)) return comparison >= MOD_equ && comparison != MOD_num;
  if (comparison >= MOD_num) return comparison == MOD_num;
  return (bool[]){x == y, x != y, x < y, x <= y, x > y, x >= y}[comparison % MOD_equ];
}

static uint64_t on_reals(const Instruction *it, uint64_t a, uint64_t b, uint64_t c) {
  Type type = it->type;
  double x = to_real(a, type), y = to_real(b, type), z = to_real(c, type);
  uint64_t sign = 1ull << (type.bits - 1);
  switch (it->opcode) {
  case OP_add: return from_real(x + y, type);
  case OP_sub: return from_real(x - y, type);
  case OP_mul: return from_real(x * y, type);
  case OP_div: return from_real(x / y, type);
  case OP_rcp: return from_real(1 / x, type);
  case OP_sqrt: return from_real(sqrt(x), type);
  case OP_neg: return from_real(-x, type);
  case OP_abs: return from_real(fabs(x), type);
  case OP_copysign: return (a & sign) | (b & (sign - 1));
  case OP_min:
  case OP_max:
    if (isnan(x) || isnan(y)) return from_real(HAS(NaN) ? NAN : isnan(x) ? y : x, type);
    return (x < y || (x == y && signbit(x))) == (it->opcode == OP_min) ? a : b;
  case OP_fma:
    if (type.bits > 16) return from_real(type.bits == 32 ? fmaf(x, y, z) : fma(x, y, z), type);
  default: die("opcode %d is unknown on %d-bit floats", it->opcode, type.bits);
  }
}

static uint64_t extract_field(Type type, uint64_t a, int position, int length) {
  int last = type.bits - 1, top = position + length - 1;
  bool fill = type.kind == 's' && length > 0 && a >> (top < last ? top : last) & 1;
  uint64_t field = 0;
  for (int bit = 0; bit <= last; bit++)
    field |= (bit < length && position + bit <= last ? a >> (position + bit) & 1 : fill) << bit;
  return field;
}

static uint64_t permute(uint64_t bytes, uint32_t selectors) {
  uint64_t result = 0;
  for (int index = 0; index < 4; index++, selectors >>= 4) {
    int8_t byte = bytes >> 8 * (selectors & 7);
    result |= low(selectors & 8 ? byte >> 7 : byte, 8) << 8 * index;
  }
  return result;
}

static uint64_t on_integers(const Instruction *it, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  Type type = it->type;
  Integer x = to_integer(a, type), y = to_integer(b, type);
  uint32_t shift = (uint32_t)b < type.bits ? b : type.bits;
  uint64_t both = b << 32 | low(a, 32);
  switch (it->opcode) {
  case OP_add: return a + b;
  case OP_sub: return a - b;
  case OP_mul: c = 0;
  case OP_mad: return ((unsigned __int128)x * y >> (HAS(hi) ? type.bits : 0)) + c;
  case OP_div: return y ? x / y : -1;
  case OP_rem: return y ? x % y : -1;
  case OP_neg: return -a;
  case OP_abs: return x < 0 ? -x : x;
  case OP_min: return x < y ? x : y;
  case OP_max: return x > y ? x : y;
  case OP_and: return a & b;
  case OP_or: return a | b;
  case OP_xor: return a ^ b;
  case OP_not: return ~a;
  case OP_shl: return (unsigned __int128)x << shift;
  case OP_shr: return x >> shift;
  case OP_popc: return __builtin_popcountll(x);
  case OP_clz: return x ? __builtin_clzll(x) - (64 - type.bits) : type.bits;
  case OP_bfe: return extract_field(type, a, b & 0xff, c & 0xff);
  case OP_prmt: return permute(both, c);
  case OP_bfi: {
    if ((c &= 0xff) >= type.bits) return b;
    uint64_t field = low(-1, d & 0xff) << c;
    return (b & ~field) | (a << c & field);
  }
  case OP_shf:
    shift = HAS(wrap) ? c & 31 : (uint32_t)c < 32 ? c : 32;
    return HAS(l) ? both << shift >> 32 : both >> shift;
  default: die("opcode %d is unknown on integers", it->opcode);
  }
}

static uint64_t compute(const Instruction *it, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  uint64_t result = is_float(it->type) ? on_reals(it, a, b, c) : on_integers(it, a, b, c, d);
  return low(result, it->type.bits << HAS(wide));
}

static void *locate(const Instruction *it, uint64_t base) {
  uint64_t address = base + it->offset, bytes = (it->count - 1) * it->type.bits / 8;
  if (address % bytes) die("a %d-byte access is misaligned", (int)bytes);
  if (HAS(shared)) return shared_memory(address, bytes, it->opcode == OP_st);
  return HAS(local) ? (void *)address : device_memory(address, bytes);
}

// Between a register and memory or its parts, whichever side has several operands.
static void move(const Instruction *it, uint64_t *slots) {
  const int *at = it->operands, parts = it->count - 1, bytes = it->type.bits / 8;
  if (it->opcode == OP_st) {
    char *memory = locate(it, slots[at[0]]);
    for (int part = 0; part < parts; part++)
      memcpy(memory + part * bytes, &slots[at[1 + part]], bytes);
  } else if (it->opcode == OP_ld) {
    char *memory = HAS(param) ? (char *)&slots[at[parts]] : locate(it, slots[at[parts]]);
    for (int part = 0; part < parts; part++) {
      uint64_t bits = 0;
      memcpy(&bits, memory + part * bytes + (HAS(param) ? it->offset : 0), bytes);
      slots[at[part]] = to_integer(bits, it->type);
    }
  } else {
    int width = it->type.bits / parts;
    uint64_t whole = 0;
    for (int part = 0; part < it->count - it->written; part++)
      whole |= low(slots[at[it->written + part]], it->written > 1 ? 64 : width) << part * width;
    for (int part = 0; part < it->written; part++)
      slots[at[part]] = low(whole >> part * width, it->written > 1 ? width : 64);
  }
}

const Instruction *run_thread(const Kernel *kernel, Thread *thread) {
  uint64_t *slots = thread->slots;
  for (const Instruction *next = thread->next; next < kernel->code + kernel->length;) {
    const Instruction *it = next++;
    if (it->guard && (slots[it->guard] & 1) == it->is_guard_negated) continue;
    const int *read = it->operands + it->written;
    uint64_t a = slots[read[0]], b = slots[read[1]], c = slots[read[2]], d = slots[read[3]];
    uint64_t *result = &slots[it->operands[0]];
    switch (it->opcode) {
    case OP_ret: return NULL;
    case OP_bar:
    case OP_shfl: thread->next = next; return it;
    case OP_bra: next = kernel->code + a; break;
    case OP_ld:
    case OP_st:
    case OP_mov: move(it, slots); break;
    case OP_cvta: *result = a; break;
    case OP_selp: *result = c & 1 ? a : b; break;
    case OP_cvt:
      *result = convert(it, it->type, a);
      if (it->type.is_pair) *result = *result << 16 | convert(it, it->type, b);
      break;
    case OP_setp:
      if (it->count - it->written != 2 || it->written != 1 + it->type.is_pair) die("unknown setp");
      *result = holds(it, a, b);
      if (it->type.is_pair) slots[it->operands[1]] = holds(it, a >> 16, b >> 16);
      break;
    default:
      if (it->type.is_pair && it->type.bits != 16) die("pairs of f32 are unknown");
      *result = compute(it, a, b, c, d);
      if (it->type.is_pair) *result |= compute(it, a >> 16, b >> 16, c >> 16, d) << 16;
    }
  }
  die("%s runs past its end", kernel->name);
}
