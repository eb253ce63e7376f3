/* Private memory. A dword takes one channel of an indexed GPR if the frame is small, and else one element
 * of scratch memory. Smaller values are fields of their dword. */
#include "r600/select/selector.h"

/* What a scratch instruction can name. */
enum { MAX_FRAME_DWORDS = 1 << 12 };

void r600_lay_out_frame(selector *s) {
  r600_function *m = r600_of(s->f);
  uint32_t *offsets = arena_array(ir_scratch(s->f), uint32_t, s->g->slots.count);
  memset(offsets, 0xff, s->g->slots.count * sizeof *offsets);
  uint64_t size = 0;
  for (uint32_t i = 0; s->g->slots.count && i < s->g->blocks.count; i++) {
    ir_each_inst(inst, s->g->blocks.at[i]) {
      if (inst->op != IR_SLOT || offsets[inst->imm] != UINT32_MAX) continue;
      ir_slot slot = s->g->slots.at[inst->imm];
      size = align_up(size, MAX(slot.align, 4));
      offsets[inst->imm] = (uint32_t)size;
      size += slot.size;
    }
  }
  uint64_t dwords = divide_up(size, 4);
  bool fits = m->frame_gpr + dwords <= m->gpr_limit * 3 / 4;
  if (dwords > MAX_FRAME_DWORDS)
    ir_fail(s->g, NULL, "needs %llu bytes of private memory, but %s has room for %d",
            (unsigned long long)size, s->chip->name, 4 * MAX_FRAME_DWORDS);
  m->frame_gprs = fits ? (unsigned)dwords : 0;
  m->scratch_dwords = fits ? 0 : (uint32_t)dwords;
  s->slot_offsets = offsets;
}

typedef struct cell {
  ir_operand index; /* absent at a constant address */
  uint32_t offset;
} cell;

static ir_operand in_dwords(selector *s, ir_operand bytes) {
  return R600_ALU(s, R600_ASHR_INT, bytes, number(s, 2));
}

/* A GPR's index may be negative, but one into scratch memory may not. */
static cell find_cell(selector *s, uint32_t dwords) {
  const r600_function *m = r600_of(s->f);
  uint32_t constant = (uint32_t)s->inst->offset + 4 * dwords;
  ir_operand rest = r600_peel_constant(s, source(s, 0), &constant);
  if (is_number(s, rest)) return (cell){.offset = constant / 4};
  uint32_t kept = constant / 4 < m->frame_gprs ? constant / 4 : 0;
  return (cell){in_dwords(s, r600_add(s, rest, constant - 4 * kept)), kept};
}

static bool is_outside(const selector *s, cell at) {
  return at.offset >= r600_of(s->f)->frame_gprs + r600_of(s->f)->scratch_dwords;
}

static ir_inst *access_gpr(selector *s, unsigned op, unsigned count, const ir_operand *srcs, cell at) {
  ir_inst *inst = r600_insert(&s->b, op, op == R600_P_FRAME_READ, count - !at.index.value, srcs);
  inst->offset = (int32_t)at.offset;
  inst->memory.space = IR_SPACE_PRIVATE;
  return inst;
}

static ir_operand read_cell(selector *s, cell at) {
  if (is_outside(s, at)) return nothing(s);
  if (r600_of(s->f)->frame_gprs)
    return r600_operand(ir_def(access_gpr(s, R600_P_FRAME_READ, 1, &at.index, at), 0));
  ir_value index = at.index.value ? r600_in_register(s, at.index).value : 0;
  return r600_operand(r600_insert_scratch_read(&s->b, index, at.offset));
}

static void write_cell(selector *s, cell at, ir_operand x) {
  if (is_outside(s, at) || ir_is_undef(s->f, x.value)) return;
  if (!r600_of(s->f)->frame_gprs) {
    r600_insert_scratch_write(&s->b, x.value, at.index.value, at.offset);
    return;
  }
  /* The move follows in a later group, for which no line of the constant cache is locked. */
  if (at.index.value && ir_def_if(s->f, x.value, R600_P_CONSTANT)) x = r600_in_register(s, x);
  access_gpr(s, R600_P_FRAME_WRITE, 2, (ir_operand[]){x, at.index}, at)->flags = IR_MUST_STAY;
}

static ir_operand shifted(selector *s, r600_op op, ir_operand x, ir_operand position) {
  if (ir_is_const_equal(s->f, position.value, 0)) return x;
  if (op == R600_LSHL_INT && is_number(s, x) && is_number(s, position))
    return number(s, number_in(s, x) << number_in(s, position));
  return R600_ALU(s, op, x, position);
}

static ir_operand with_field(selector *s, ir_operand old, ir_operand x, unsigned bits) {
  ir_operand position = r600_bit_position(s);
  ir_operand mask = shifted(s, R600_LSHL_INT, number(s, (uint32_t)low_bits(bits)), position);
  x = shifted(s, R600_LSHL_INT, x, position);
  if (has_op(s, R600_BFI_INT)) return R600_ALU(s, R600_BFI_INT, mask, x, old);
  x = R600_ALU(s, R600_AND_INT, x, mask);
  mask = R600_ALU(s, R600_NOT_INT, mask);
  old = R600_ALU(s, R600_AND_INT, old, mask);
  return R600_ALU(s, R600_OR_INT, x, old);
}

void r600_select_private_access(selector *s) {
  const ir_inst *inst = s->inst;
  for (unsigned i = 0; inst->op == IR_LOAD && i < inst->def_count; i++) {
    ir_operand dword = read_cell(s, find_cell(s, i));
    define(s, i, result_bits(s) == 32 ? dword : shifted(s, R600_LSHR_INT, dword, r600_bit_position(s)));
  }
  for (unsigned i = 1; i < inst->src_count; i++) {
    cell at = find_cell(s, i - 1);
    ir_operand x = source(s, i);
    unsigned bits = ir_bits(s->g, ir_src(inst, i));
    write_cell(s, at, bits == 32 ? x : with_field(s, read_cell(s, at), x, bits));
  }
}
