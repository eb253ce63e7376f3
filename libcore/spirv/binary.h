/* A module's outline: where its instructions are, and what it says of each id before any is defined. */
#ifndef WK_SPIRV_BINARY_H
#define WK_SPIRV_BINARY_H

#include <spirv/unified1/spirv.h>

#include "spirv/tables.h"
#include "support/arena.h"

/* docs/bindings.md states these. */
enum {
  SPIRV_MAX_ID = 0x3fffff,
  SPIRV_MAX_ENTRY_POINTS = 256,
  SPIRV_MAX_DEPTH = 64, /* of types and of calls, so that code may recurse over either */
  SPIRV_MAX_LEAVES = 1 << 15,
  SPIRV_MAX_WORK = 1 << 22, /* instructions and scalars, with every call inlined */
};

typedef struct spirv_inst {
  uint32_t start, end; /* in words */
  SpvOp op;
  uint32_t type, result; /* ids, or 0 */
  uint32_t count;        /* of the operands behind those */
  const uint32_t *operands;
} spirv_inst;

enum { SPIRV_NO_MEMBER = INT32_MAX, SPIRV_MEMBER_NAME = INT32_MAX };

/* A decoration with its first operand. For the kind SPIRV_MEMBER_NAME, that is where the string starts. */
typedef struct spirv_note {
  const struct spirv_note *next;
  uint32_t member, kind, value;
} spirv_note;

typedef struct spirv_id {
  uint32_t defined_at, named_at; /* in words, or 0 */
  const spirv_note *notes;
} spirv_id;

typedef struct spirv_binary {
  job *job;
  const uint32_t *words;
  uint32_t word_count;
  uint32_t bound; /* above every id that is defined */
  spirv_id *ids;
  u32_vec entry_points, modes, globals; /* where those instructions are */
  bool has_non_uniform, has_invariant, has_coherent;
} spirv_binary;

/* In the job's arena. Every instruction of the result lies inside the module. */
const spirv_binary *spirv_scan(job *j, const uint32_t *words, size_t size);
spirv_inst spirv_decode(const spirv_binary *m, uint32_t start);
/* Names the instruction and its offset. */
_Noreturn void spirv_fail_at(const spirv_binary *m, const spirv_inst *inst, const char *format, ...)
    PRINTF_LIKE(3);

static inline uint32_t spirv_operand(const spirv_binary *m, const spirv_inst *inst, uint32_t i) {
  if (i >= inst->count) spirv_fail_at(m, inst, "it has too few operands");
  return inst->operands[i];
}

/* The string that starts at operand `i`. */
const char *spirv_string(const spirv_binary *m, const spirv_inst *inst, uint32_t i);
/* Null if the id has none. */
const char *spirv_name(const spirv_binary *m, uint32_t id);
/* The grammar's name for `number`, or else the number. */
const char *spirv_spell(job *j, const spirv_words *words, uint32_t number);

#endif
