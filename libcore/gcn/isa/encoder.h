/* The state of the encoder, which its files share. */
#ifndef WK_GCN_ISA_ENCODER_H
#define WK_GCN_ISA_ENCODER_H

#include "gcn/isa/tables.h"

typedef struct encoder {
  const chip *chip;
  const isa_inst *inst;
  const isa_info *info;
  const isa_layout *layout;
  isa_form form;
  const char *problem; /* the first */
  bool has_literal;
  uint32_t literal;
  uint32_t *tail; /* where the words after the layout's go */
  unsigned tail_count;
  unsigned scalar_count; /* an upper bound on what the constant bus carries */
  uint32_t bits[LAYOUT_MAX_WORDS];
} encoder;

static inline uint32_t refuse(encoder *e, const char *problem) {
  if (!e->problem) e->problem = problem;
  return 0;
}

static inline bool has_field(const encoder *e, unsigned field) { return e->layout->masks[field] != 0; }
static inline bool has_switch(const encoder *e, unsigned bit) {
  return e->layout->masks[FIELD_SWITCHES] & bit;
}

static inline bool is_register(const isa_operand *operand, unsigned reg) {
  return operand->kind == ISA_REGISTER && operand->reg == reg;
}

void encode_misfit(encoder *e, unsigned field);

/* Ors a value into a field, having checked that each of its bits has a place. */
static inline void put(encoder *e, unsigned field, uint32_t value) {
  const isa_layout *layout = e->layout;
  if (!value) return;
  if (value & ~layout->masks[field]) encode_misfit(e, field);
  for (const isa_piece *piece = layout->pieces + layout->first_piece[field]; piece->field == field; piece++)
    e->bits[piece->word] |= rotate_left(value & piece->mask, piece->rotation);
}

static inline uint32_t vector_index(encoder *e, unsigned reg, unsigned dwords) {
  if (reg % 256 + dwords > 256) return refuse(e, "a vector tuple leaves its registers");
  if (dwords > 1 && reg % 2 && chip_has(e->chip, FEATURE_ALIGNED_VGPRS))
    return refuse(e, "a vector tuple is not aligned");
  return reg % 256;
}

static inline void require_absent(encoder *e, const isa_operand *operand) {
  if (operand->kind != ISA_ABSENT) refuse(e, "there is an operand too many");
}

static inline void require_same(encoder *e, const isa_operand *operand, const isa_operand *other) {
  if (operand->kind != ISA_ABSENT && (!is_register(other, operand->reg) || operand->kind != ISA_REGISTER))
    refuse(e, "a tied operand is not in the result's register");
}

/* An instruction does not say its wave size, but the size of a matrix result does. */
static inline unsigned implied_wave_size(const encoder *e) {
  return e->inst->defs[0].dwords == isa_def_dwords(e->chip, 32, e->inst, 0) ? 32 : 64;
}

uint32_t encode_scalar(encoder *e, unsigned reg, unsigned dwords);
uint32_t encode_literal(encoder *e, uint32_t literal);
uint32_t encode_constant(encoder *e, const isa_operand *operand, isa_type type, unsigned places);
void encode_operand(encoder *e, unsigned field, const isa_operand *operand, const isa_operand_info *info,
                    unsigned dwords);

/* One VGPR is by far the most common operand. */
static inline void put_operand(encoder *e, unsigned field, const isa_operand *operand,
                               const isa_operand_info *info, unsigned dwords) {
  bool one_vgpr =
      operand->kind == ISA_REGISTER && operand->reg / 256 == REG_VGPR0 / 256 && operand->dwords == 1;
  if (one_vgpr && dwords == 1 && (info->places & ISA_IN_VGPR))
    put(e, field, operand->reg & (e->layout->masks[field] | UINT8_MAX));
  else
    encode_operand(e, field, operand, info, dwords);
}

void encode_alu(encoder *e);
void encode_export(encoder *e);
void encode_memory(encoder *e);

/* Both return the number of words or 0. Where the shortcut gives words, the general encoder gives the same.
 */
unsigned encode_by_shortcut(const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS]);
unsigned encode_in_general(const chip *c, const isa_inst *inst, uint32_t words[ISA_MAX_WORDS],
                           const char **problem);

#endif
