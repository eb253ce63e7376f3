/* Loads, stores and atomics. A long access is cut into the widest pieces that its kind and alignment
 * allow. Waits and cache control for the memory model are added when the stream is written. */
#include "gcn/select/selector.h"

/* Columns of the opcode tables: a count of dwords, or one of these. */
enum { BYTE = 5, SHORT, SIGNED_BYTE, SIGNED_SHORT, COLUMNS };

#define VECTOR_LOADS(prefix)                                                                                 \
  {ISA_INVALID, prefix##_B32, prefix##_B64, prefix##_B96, prefix##_B128,                                     \
   prefix##_U8, prefix##_U16, prefix##_I8,  prefix##_I16}
#define VECTOR_STORES(prefix)                                                                                \
  {ISA_INVALID, prefix##_B32, prefix##_B64, prefix##_B96, prefix##_B128, prefix##_B8, prefix##_B16}

static const uint16_t loads[ACCESS_KIND_COUNT][COLUMNS] = {
    VECTOR_LOADS(ISA_S_LOAD),       VECTOR_LOADS(ISA_GLOBAL_LOAD), VECTOR_LOADS(ISA_FLAT_LOAD),
    VECTOR_LOADS(ISA_SCRATCH_LOAD), VECTOR_LOADS(ISA_BUFFER_LOAD), VECTOR_LOADS(ISA_DS_LOAD),
    VECTOR_LOADS(ISA_BUFFER_LOAD),
};

static const uint16_t stores[ACCESS_KIND_COUNT][COLUMNS] = {
    {ISA_INVALID},
    VECTOR_STORES(ISA_GLOBAL_STORE),
    VECTOR_STORES(ISA_FLAT_STORE),
    VECTOR_STORES(ISA_SCRATCH_STORE),
    VECTOR_STORES(ISA_BUFFER_STORE),
    VECTOR_STORES(ISA_DS_STORE),
    VECTOR_STORES(ISA_BUFFER_STORE),
};

isa_op signed_load(isa_op op) {
  for (unsigned kind = 0; kind < ACCESS_KIND_COUNT; kind++) {
    if (loads[kind][BYTE] == op) return loads[kind][SIGNED_BYTE];
    if (loads[kind][SHORT] == op) return loads[kind][SIGNED_SHORT];
  }
  return op;
}

typedef struct piece {
  isa_op op;
  unsigned dwords;
  unsigned element_bytes; /* of an LDS instruction with two offsets */
} piece;

static unsigned alignment_at(const selector *s, unsigned offset) {
  return 1U << MIN(MIN(s->inst->memory.align_log2, 16U), trailing_zeros(offset));
}

/* Reading too much is safe while it stays inside an aligned block that the access has begun. */
static piece scalar_piece(const selector *s, unsigned dwords, unsigned alignment) {
  if (dwords == 3 && has_op(s, ISA_S_LOAD_B96)) return (piece){ISA_S_LOAD_B96, 3, 0};
  unsigned size = 1U << floor_log2(MIN(dwords, 16));
  if (size < dwords && size < 16 && alignment >= 8 * size) size *= 2;
  return (piece){size == 16  ? ISA_S_LOAD_B512
                 : size == 8 ? ISA_S_LOAD_B256
                             : loads[BY_SCALAR_LOAD][size],
                 size, 0};
}

/* An LDS access that is not naturally aligned is slow where it works at all. */
static piece lds_piece(const uint16_t *ops, unsigned dwords, unsigned alignment) {
  bool is_store = ops == stores[BY_LDS];
  if (alignment < 4 || alignment >= (dwords > 2 ? 16 : 4 * dwords)) return (piece){ops[dwords], dwords, 0};
  if (dwords == 4 && alignment == 8)
    return (piece){is_store ? ISA_DS_STORE_2ADDR_B64 : ISA_DS_LOAD_2ADDR_B64, 4, 8};
  if (alignment == 8) return (piece){ops[2], 2, 0};
  return (piece){is_store ? ISA_DS_STORE_2ADDR_B32 : ISA_DS_LOAD_2ADDR_B32, 2, 4};
}

static piece next_piece(const selector *s, access_kind kind, const uint16_t *ops, unsigned done,
                        unsigned total) {
  unsigned alignment = alignment_at(s, 4 * done);
  if (kind == BY_SCALAR_LOAD) return scalar_piece(s, total - done, alignment);
  /* The scratch descriptor interleaves lanes every dword. */
  unsigned dwords = MIN(total - done, kind == BY_BUFFER ? 1 : 4);
  while (!has_op(s, ops[dwords]) && dwords > 1) dwords--;
  return kind == BY_LDS ? lds_piece(ops, dwords, alignment) : (piece){ops[dwords], dwords, 0};
}

static void use_two_offsets(selector *s, address *a, unsigned element_bytes) {
  if (a->offset % (int32_t)element_bytes || a->offset / (int32_t)element_bytes >= UINT8_MAX) {
    a->operands[ISA_ADDRESS] = add32(s, a->operands[ISA_ADDRESS], number(s, (uint32_t)a->offset));
    a->offset = 0;
  }
  int32_t first = a->offset / (int32_t)element_bytes;
  a->offset = first | (first + 1) << 8;
}

/* m0 has the base of the GDS in its high half, and the size in its low one. */
static ir_inst *in_gds(selector *s, ir_inst *inst) {
  const abi_entry *entry = s->f->layout->entry;
  inst->imm |= ISA_GDS;
  return with_m0(s, inst,
                 number(s, entry && entry->gds_bytes ? MIN(entry->gds_bytes, UINT16_MAX) : UINT16_MAX));
}

static ir_inst *emit_access(selector *s, isa_op op, const address *a, ir_operand result, ir_operand data,
                            ir_operand data2) {
  if (!has_op(s, op)) refuse(s, arena_format(ir_scratch(s->f), "an access that needs %s", isa_name(op)));
  ir_operand srcs[] = {a->operands[0], a->operands[1], a->operands[2], data, data2};
  unsigned count = data2.value ? ISA_DATA2 + 1 : data.value ? ISA_DATA + 1 : ISA_DATA;
  ir_inst *inst = gcn_emit(&s->b, op, result.value != 0, &result, count, srcs);
  inst->imm = a->flags;
  inst->offset = a->offset;
  inst->memory = s->inst->memory;
  if (data.value) inst->flags |= IR_MUST_STAY;
  return inst->memory.space == IR_SPACE_REGION ? in_gds(s, inst) : inst;
}

static bool can_load_into_scalars(const selector *s, unsigned bits) {
  ir_memory memory = s->inst->memory;
  bool is_constant_space = memory.space == IR_SPACE_CONSTANT || memory.space == IR_SPACE_CONSTANT32;
  bool is_unwritten = memory.space == IR_SPACE_GLOBAL && (memory.flags & (IR_INVARIANT | IR_UNCLOBBERED));
  if (!s->scalar || memory.ordering ||
      !(is_constant_space || (is_unwritten && !(memory.flags & IR_VOLATILE))))
    return false;
  bool is_natural = bits < 32 && 8U << memory.align_log2 >= bits;
  return memory.align_log2 >= 2 || (is_natural && chip_has(s->chip, FEATURE_SUBDWORD_SCALAR_LOADS));
}

static ir_operand load_piece(selector *s, access_kind kind, piece p, unsigned offset) {
  address a = match_address(s, kind, (int32_t)offset);
  if (p.element_bytes) use_two_offsets(s, &a, p.element_bytes);
  ir_operand result =
      gcn_new_result(s->f, kind == BY_SCALAR_LOAD ? IR_BANK_SCALAR : IR_BANK_VECTOR, p.dwords);
  emit_access(s, p.op, &a, result, GCN_ABSENT, GCN_ABSENT);
  return result;
}

static unsigned total_dwords(const selector *s, const ir_operand *first, unsigned count) {
  unsigned bits = 0;
  for (unsigned i = 0; i < count; i++) bits += ir_bits(s->g, first[i].value);
  return bits / 32;
}

void select_load(selector *s) {
  const ir_inst *inst = s->inst;
  unsigned bits = result_bits(s);
  access_kind kind =
      can_load_into_scalars(s, bits) ? BY_SCALAR_LOAD : vector_access_kind(s, inst->memory.space);
  if (bits < 32) {
    isa_op op = loads[kind][bits == 8 ? BYTE : SHORT];
    define(s, ir_def(inst, 0), load_piece(s, kind, (piece){has_op(s, op) ? op : loads[kind][1], 1, 0}, 0));
    return;
  }
  unsigned total = total_dwords(s, ir_defs(inst), inst->def_count);
  ir_operand *dwords = arena_array(ir_scratch(s->f), ir_operand, total + 16);
  for (unsigned done = 0; done < total;) {
    piece p = next_piece(s, kind, loads[kind], done, total);
    split_dwords(s, load_piece(s, kind, p, 4 * done), dwords + done);
    done += p.dwords;
  }
  ir_each_def(def, inst) {
    bool is_wide = ir_bits(s->g, def->value) == 64;
    define(s, def->value, is_wide ? join_halves(s, dwords[0], dwords[1]) : dwords[0]);
    dwords += 1 + is_wide;
  }
}

static void store_piece(selector *s, access_kind kind, piece p, unsigned offset, const ir_operand *dwords) {
  address a = match_address(s, kind, (int32_t)offset);
  unsigned first = p.element_bytes ? p.dwords / 2 : p.dwords;
  if (p.element_bytes) use_two_offsets(s, &a, p.element_bytes);
  ir_operand data = collect_dwords(s, first, dwords, IR_BANK_VECTOR);
  ir_operand data2 = p.element_bytes ? collect_dwords(s, first, dwords + first, IR_BANK_VECTOR) : GCN_ABSENT;
  emit_access(s, p.op, &a, GCN_ABSENT, data, data2);
}

void select_store(selector *s) {
  const ir_inst *inst = s->inst;
  access_kind kind = vector_access_kind(s, inst->memory.space);
  if (source_bits(s, 1) < 32) {
    store_piece(s, kind, (piece){stores[kind][source_bits(s, 1) == 8 ? BYTE : SHORT], 1, 0}, 0,
                (ir_operand[]){source(s, 1)});
    return;
  }
  ir_operand *dwords = arena_array(ir_scratch(s->f), ir_operand, 2 * inst->src_count);
  unsigned total = 0;
  for (unsigned i = 1; i < inst->src_count; i++) {
    split_dwords(s, source(s, i), dwords + total);
    total += source_bits(s, i) / 32;
  }
  for (unsigned done = 0; done < total;) {
    piece p = next_piece(s, kind, stores[kind], done, total);
    store_piece(s, kind, p, 4 * done, dwords + done);
    done += p.dwords;
  }
}

static ir_operand atomic_data(selector *s, access_kind kind) {
  if (s->inst->op == IR_ATOMIC) return in_bank(s, source(s, 1), IR_BANK_VECTOR);
  if (kind == BY_LDS) return in_bank(s, source(s, 2), IR_BANK_VECTOR);
  ir_operand dwords[4];
  unsigned count = result_bits(s) / 32;
  split_dwords(s, source(s, 2), dwords);
  split_dwords(s, source(s, 1), dwords + count);
  return collect_dwords(s, 2 * count, dwords, IR_BANK_VECTOR);
}

void select_atomic(selector *s) {
  const ir_inst *inst = s->inst;
  access_kind kind = vector_access_kind(s, inst->memory.space);
  unsigned operation = inst->op == IR_CMPXCHG ? GCN_COMPARE_SWAP : inst->imm;
  bool returns = ir_info(s->g, ir_def(inst, 0))->uses > 0;
  isa_op op = gcn_atomic_opcode(s->chip, inst->memory.space, operation, result_bits(s), returns);
  if (op == ISA_INVALID) refuse(s, "this atomic operation");
  address a = match_address(s, kind, 0);
  ir_operand data = atomic_data(s, kind);
  ir_operand compared =
      inst->op == IR_CMPXCHG && kind == BY_LDS ? in_bank(s, source(s, 1), IR_BANK_VECTOR) : GCN_ABSENT;
  returns |= kind == BY_LDS && isa_info_of(op)->def_count;
  /* A buffer atomic returns its value over its data. */
  bool is_tied = returns && kind == BY_ADDRESS_IN_BUFFER;
  unsigned count = result_bits(s) / 32;
  ir_operand result =
      returns ? gcn_new_result(s->f, IR_BANK_VECTOR, is_tied ? dwords_of(s, data) : count) : GCN_ABSENT;
  data.flags = is_tied ? IR_TIED : 0;
  emit_access(s, op, &a, result, data, compared);
  ir_operand dwords[4];
  if (is_tied) split_dwords(s, result, dwords);
  define(s, ir_def(inst, 0), is_tied ? collect_dwords(s, count, dwords, IR_BANK_VECTOR) : result);
}
