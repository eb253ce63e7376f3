/* The generated tables of the R600 family. They describe the members of r600_alu, r600_fetch and r600_cf by
 * offset, so one loop encodes, decodes, prints or parses any of them. */
#ifndef WK_R600_ISA_TABLES_H
#define WK_R600_ISA_TABLES_H

#include "r600/isa/isa.h"

typedef struct r600_member {
  const char *name;
  uint8_t offset, size;
  bool is_signed, is_bool; /* only bytes are either */
} r600_member;

#define R600_MEMBER(type, member, name)                                                                      \
  {name, offsetof(type, member), sizeof(((type *)0)->member),                                                \
   _Generic(((type *)0)->member, int8_t: true, default: false),                                              \
   _Generic(((type *)0)->member, bool: true, default: false)}

typedef struct r600_kind {
  const r600_member *members;
  uint8_t count;
  uint8_t op_index;
  uint8_t size; /* of the struct */
} r600_kind;

extern const r600_kind r600_alu_kind, r600_fetch_kind, r600_cf_kind;

enum { R600_MAX_MEMBERS = 64, R600_MAX_NUMBER = 256, R600_LAST_BIT = 31 };

/* What a format has room for of one member. */
typedef struct r600_place {
  uint8_t bits, less;
} r600_place;

typedef struct r600_piece {
  uint8_t member, word, shift, bits;
  uint8_t from; /* its lowest bit in the member */
} r600_piece;

typedef struct r600_layout {
  const r600_place *places; /* null if the set lacks the format */
  const r600_piece *pieces;
  uint8_t piece_count;
  uint8_t fixed_word;
  uint32_t fixed_mask, fixed_value;
  uint32_t used[4];
} r600_layout;

typedef struct r600_opcode {
  bool exists;
  uint8_t number, slots, width;
} r600_opcode;

struct r600_set {
  r600_opcode opcodes[R600_OP_COUNT];
  r600_layout layouts[R600_FORMAT_COUNT];
  uint16_t ops[R600_FORMAT_COUNT][R600_MAX_NUMBER];
};

static inline int64_t r600_member_value(const r600_member *member, const void *record) {
  const char *at = (const char *)record + member->offset;
  if (member->size == 1) return member->is_signed ? *(const int8_t *)at : *(const uint8_t *)at;
  return member->size == 2 ? *(const uint16_t *)at : *(const uint32_t *)at;
}

static inline void r600_set_member(const r600_member *member, void *record, uint32_t value) {
  char *at = (char *)record + member->offset;
  if (member->size == 1)
    *(uint8_t *)at = (uint8_t)value;
  else if (member->size == 2)
    *(uint16_t *)at = (uint16_t)value;
  else
    *(uint32_t *)at = value;
}

static inline const r600_kind *r600_kind_of(r600_format format) {
  return format <= R600_FORMAT_LDS           ? &r600_alu_kind
         : format <= R600_FORMAT_MEMORY_READ ? &r600_fetch_kind
                                             : &r600_cf_kind;
}

/* The names of the selects that are neither in a file nor literals; null for the others. */
const char *r600_select_name(unsigned select);

/* `count` selects from `first`, written as the prefix and an index in brackets. */
typedef struct r600_select_file {
  const char *prefix; /* null ends the list */
  uint16_t first, count;
} r600_select_file;

extern const r600_select_file r600_select_files[];

/* The letter of each entry of a swizzle. */
#define R600_SWIZZLE_LETTERS "xyzw01?_"

/* With `labelled`, the address is written as a label. */
void r600_print_cf_with(buffer *out, const r600_cf *cf, bool labelled);

#endif
