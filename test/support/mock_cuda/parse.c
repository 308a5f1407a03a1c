// Turns PTX text into instructions on numbered slots.

#include "ptx.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define AS_STRING(name) #name,
static const char *const OPCODE_NAMES[] = {OPCODES(AS_STRING) NULL};
static const char *const MODIFIER_NAMES[] = {MODIFIERS(AS_STRING) NULL};

enum { MAX_SLOTS = 1 << 16, MAX_TOKEN = 128 };

typedef struct {
  const char *rest;
  char token[MAX_TOKEN];
  Kernel *kernel;
  struct {
    char *name;
    int slot;
  } names[2 * MAX_SLOTS];
} Parser;

static bool is_word(char character) {
  return character && (isalnum(character) || strchr("_.%$-", character));
}

// Reads a word or a mark. At the end, the token is empty.
static const char *advance(Parser *parser) {
  const char *at = parser->rest;
  while (at += strspn(at, " \t\n"), strncmp(at, "//", 2) == 0) at += strcspn(at, "\n");
  size_t length = 0;
  while (is_word(at[length])) length++;
  if (length == 0 && *at) length = 1;
  if (length >= MAX_TOKEN) die("a word is too long");
  memcpy(parser->token, at, length);
  parser->token[length] = 0;
  parser->rest = at + length;
  return parser->token;
}

static bool is(const Parser *parser, const char *token) { return !strcmp(parser->token, token); }

static void skip_to(Parser *parser, const char *token) {
  while (!is(parser, token))
    if (!*advance(parser)) die("'%s' is missing", token);
}

static uint64_t immediate(const char *text) {
  bool is_float = text[0] == '0' && text[1] && strchr("fd", text[1]);
  return is_float ? strtoull(text + 2, NULL, 16) : strtoull(text, NULL, 0);
}

static int slot_of(Parser *parser, const char *name) {
  if (!strcmp(name, "%tid.x")) return SLOT_THREAD;
  if (!strcmp(name, "%ctaid.x")) return SLOT_BLOCK;
  if (name[0] == '%' && strchr(name, '.')) die("unknown register %s", name);
  uint32_t hash = 0;
  for (const char *at = name; *at; at++) hash = (hash ^ *at) * 16777619;
  while (hash %= 2 * MAX_SLOTS, parser->names[hash].name) {
    if (!strcmp(parser->names[hash].name, name)) return parser->names[hash].slot;
    hash++;
  }
  Kernel *kernel = parser->kernel;
  if (kernel->slot_count == MAX_SLOTS) die("%s has too many registers", kernel->name);
  kernel->slots[kernel->slot_count] = immediate(name);
  parser->names[hash].name = strdup(name);
  return parser->names[hash].slot = kernel->slot_count++;
}

static int find(const char *const *names, const char *name) {
  for (int index = 0; names[index]; index++)
    if (!strcmp(names[index], name)) return index;
  return -1;
}

static Type type_named(const char *name) {
  if (!strcmp(name, "pred")) return (Type){'p', 1};
  if (!strncmp(name, "bf16", 4)) return (Type){'g', 16, name[4] == 'x'};
  if (!strchr("bsuf", name[0]) || !isdigit(name[1])) die("the modifier .%s is refused", name);
  return (Type){name[0], atoi(name + 1), strchr(name, 'x')};
}

static void parse_mnemonic(char *text, Instruction *instruction) {
  const char *name = strsep(&text, ".");
  int found = find(OPCODE_NAMES, name);
  if (found < 0) die("unknown instruction %s", name);
  Opcode opcode = instruction->opcode = found;
  for (const char *part; (part = strsep(&text, "."));) {
    if ((found = find(MODIFIER_NAMES, part)) >= 0)
      instruction->modifiers |= 1ull << found;
    else
      *(instruction->type.kind ? &instruction->source : &instruction->type) = type_named(part);
  }
  bool is_float = instruction->type.kind == 'f' || instruction->type.kind == 'g';
  bool may_fuse = opcode == OP_add || opcode == OP_sub || opcode == OP_mul || opcode == OP_mad;
  if (is_float && may_fuse && !(instruction->modifiers >> MOD_rn & 1)) die("%s lacks .rn", name);
}

static void parse_instruction(Parser *parser) {
  Instruction instruction = {0};
  if (is(parser, "@")) {
    if ((instruction.is_guard_negated = *advance(parser) == '!')) advance(parser);
    instruction.guard = slot_of(parser, parser->token);
    advance(parser);
  }
  parse_mnemonic(parser->token, &instruction);
  for (int depth = 0; *advance(parser) != ';';) {
    if (is(parser, "+")) {
      instruction.offset = immediate(advance(parser));
    } else if (is_word(parser->token[0])) {
      if (instruction.count == 8) die("too many operands");
      instruction.operands[instruction.count++] = slot_of(parser, parser->token);
    } else if (is(parser, ",")) {
      if (depth == 0 && !instruction.written) instruction.written = instruction.count;
    } else if (parser->token[0] && strchr("{}[]|", parser->token[0])) {
      depth += is(parser, "{") - is(parser, "}");
    } else {
      die("unexpected '%s'", parser->token);
    }
  }
  Kernel *kernel = parser->kernel;
  kernel->cooperates |= instruction.opcode == OP_bar || instruction.opcode == OP_shfl;
  if (kernel->length % 1024 == 0)
    kernel->code = realloc(kernel->code, (kernel->length + 1024) * sizeof(Instruction));
  kernel->code[kernel->length++] = instruction;
}

// Threads run one after another, so they can share one block of local memory.
static void parse_local(Parser *parser) {
  skip_to(parser, ".b8");
  int slot = slot_of(parser, advance(parser));
  skip_to(parser, "[");
  parser->kernel->slots[slot] = (uintptr_t)malloc(immediate(advance(parser)));
  parser->kernel->has_local = true;
  skip_to(parser, ";");
}

// The high half of a shared address numbers its buffer, from 1.
static void parse_shared(Parser *parser) {
  Kernel *kernel = parser->kernel;
  skip_to(parser, ".b8");
  int slot = slot_of(parser, advance(parser)), start = kernel->shared_bytes;
  skip_to(parser, "[");
  kernel->shared_bytes += immediate(advance(parser));
  if (kernel->shared_count == MAX_SHARED_BUFFERS || kernel->shared_bytes > SHARED_BYTES)
    die("%s has too much shared memory", kernel->name);
  kernel->shared[kernel->shared_count].start = start;
  kernel->shared[kernel->shared_count].bytes = kernel->shared_bytes - start;
  kernel->slots[slot] = (uint64_t)++kernel->shared_count << 32;
  kernel->cooperates = true;
  skip_to(parser, ";");
}

static Kernel *parse_kernel(Parser *parser) {
  Kernel *kernel = parser->kernel = calloc(1, sizeof(Kernel));
  kernel->name = strdup(advance(parser));
  kernel->slots = calloc(MAX_SLOTS, sizeof(uint64_t));
  kernel->slot_count = SLOT_BLOCK + 1;
  while (*advance(parser) != ')') {
    int *bytes = &kernel->parameters[kernel->parameter_count].bytes;
    if (is(parser, ".param")) {
      // A 16-bit float comes as an array of bytes, aligned to its size.
      bool is_array = !strcmp(advance(parser), ".align");
      *bytes = is_array ? atoi(advance(parser)) : type_named(parser->token + 1).bits / 8;
    } else if (strstr(parser->token, "_param_")) {
      kernel->parameters[kernel->parameter_count++].slot = slot_of(parser, parser->token);
    }
  }
  skip_to(parser, "{");
  for (int depth = 1; depth > 0;) {
    advance(parser);
    if (is(parser, "{") || is(parser, "}")) {
      depth += is(parser, "{") ? 1 : -1;
    } else if (is(parser, ".reg") || is(parser, ".pragma")) {
      skip_to(parser, ";");
    } else if (is(parser, ".local")) {
      parse_local(parser);
    } else if (is(parser, ".shared")) {
      parse_shared(parser);
    } else if (parser->token[0] == '$') {
      kernel->slots[slot_of(parser, parser->token)] = kernel->length;
      skip_to(parser, ":");
    } else {
      parse_instruction(parser);
    }
  }
  if (kernel->has_local && kernel->cooperates) die("%s needs local memory", kernel->name);
  for (int index = 0; index < 2 * MAX_SLOTS; index++) {
    free(parser->names[index].name);
    parser->names[index].name = NULL;
  }
  return kernel;
}

Kernel *parse_module(const char *text) {
  Parser *parser = calloc(1, sizeof(Parser));
  Kernel *kernels = NULL;
  for (parser->rest = text; *advance(parser);) {
    if (is(parser, ".extern") || is(parser, ".func")) die("the module is not just kernels");
    if (!is(parser, ".entry")) continue;
    Kernel *kernel = parse_kernel(parser);
    kernel->next = kernels;
    kernels = kernel;
  }
  free(parser);
  return kernels;
}
