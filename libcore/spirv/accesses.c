/* Loads and stores. A value's scalars are found in its layout, and neighbours share an access. */
#include "spirv/stage.h"

enum { LONGEST_RUN = 4, LONGEST_PRIVATE_RUN = 64, MOST_OFFSET = INT32_MAX / 2 };

typedef struct cell_walk {
  reader *r;
  bool is_explicit;
  spirv_cell *next;
} cell_walk;

static void find_cells(cell_walk *w, const spirv_type *type, uint64_t offset, spirv_strides strides) {
  if (offset > MOST_OFFSET) spirv_fail(w->r, "it reaches past byte %d", MOST_OFFSET);
  if (type->kind < KIND_VECTOR) {
    for (uint32_t i = 0; i < type->leaves; i++)
      *w->next++ = (spirv_cell){(uint32_t)offset + 4 * i, type->bits};
    return;
  }
  spirv_charge(w->r, type->count);
  uint32_t step = type->members ? 0 : spirv_step_into(type, w->is_explicit, &strides);
  for (uint32_t i = 0; i < type->count; i++) {
    const spirv_member *member = type->members ? &type->members[i] : NULL;
    if (member)
      find_cells(w, member->type, offset + (w->is_explicit ? member->notes.offset : member->natural_offset),
                 spirv_member_strides(member));
    else
      find_cells(w, type->element, offset + (uint64_t)i * step, strides);
  }
}

static const spirv_cell *cells_of(reader *r, const spirv_pointer *p) {
  spirv_cell *cells = arena_array(r->arena, spirv_cell, p->type->leaves);
  find_cells(&(cell_walk){r, spirv_has_explicit_layout(p->storage), cells}, p->type, p->offset, p->strides);
  return cells;
}

static unsigned stored_bits(spirv_cell cell) { return cell.bits == 1 ? 32 : cell.bits; }

static uint32_t run_length(const spirv_cell *cells, uint32_t count, ir_memory memory) {
  uint32_t longest = memory.ordering                    ? 1
                     : memory.space == IR_SPACE_PRIVATE ? LONGEST_PRIVATE_RUN
                                                        : LONGEST_RUN;
  uint32_t length = 1, bits = stored_bits(cells[0]);
  while (length < MIN(count, longest) && stored_bits(cells[length]) == bits &&
         cells[length].offset == cells[0].offset + length * bits / 8)
    length++;
  return length;
}

/* Only what the scalars need is certain, and that a buffer or a variable starts at a dword. */
static uint8_t alignment(const spirv_pointer *p, spirv_cell cell) {
  unsigned own = floor_log2(stored_bits(cell) / 8);
  return (uint8_t)(p->varying || p->base ? own : MAX(own, MIN(trailing_zeros(cell.offset), 2)));
}

/* Loads `values`, or stores them. */
static void transfer(reader *r, const spirv_pointer *p, const spirv_cell *cells, ir_value *values,
                     bool loads) {
  ir_memory memory;
  ir_value srcs[1 + LONGEST_PRIVATE_RUN];
  srcs[0] = spirv_locate(r, p, &memory);
  memory.flags &= ~(IR_COARSE_GRAINED | IR_ANY_DENORMALS);
  if (!loads && (memory.flags & IR_INVARIANT)) spirv_fail(r, "it writes to memory that is read-only");
  if ((p->marks & MARK_COHERENT) && memory.space != IR_SPACE_PRIVATE && !(memory.flags & IR_INVARIANT)) {
    memory.ordering = IR_RELAXED;
    memory.scope = IR_SCOPE_AGENT;
  }
  for (uint32_t done = 0, count; done < p->type->leaves; done += count) {
    count = run_length(cells + done, p->type->leaves - done, memory);
    if (!loads) memcpy(srcs + 1, values + done, count * sizeof *values);
    ir_inst *access =
        ir_emit(&r->b, loads ? IR_LOAD : IR_STORE, loads ? count : 0, loads ? 1 : 1 + count, srcs);
    access->memory = memory;
    access->memory.align_log2 = alignment(p, cells[done]);
    access->offset = (int32_t)cells[done].offset;
    for (uint32_t i = 0; loads && i < count; i++)
      values[done + i] = ir_new_def(r->f, access, i, stored_bits(cells[done]));
  }
}

/* An input with a varying index is read from a copy of the array that is indexed. */
static void load_input(reader *r, const spirv_pointer *p, const spirv_cell *cells, ir_value *values) {
  const spirv_variable *v = p->variable;
  if (!p->varying) {
    for (uint32_t i = 0; i < p->type->leaves; i++)
      values[i] = spirv_read_port(r, spirv_port_at(r, v, cells[i].offset));
    return;
  }
  spirv_pointer copy = *p;
  copy.variable = spirv_temporary(r, &r->b, v->type)->variable;
  copy.storage = SpvStorageClassFunction;
  spirv_charge(r, v->ports.count);
  vec_each(port, v->ports) {
    ir_memory memory = {.space = IR_SPACE_PRIVATE, .align_log2 = (uint8_t)floor_log2(port->type->size)};
    if (port->offset >= p->first && port->offset < p->end)
      ir_store(&r->b, memory, copy.variable->address, (int32_t)port->offset, spirv_read_port(r, port));
  }
  transfer(r, &copy, cells, values, true);
}

/* Among the dwords from `first` to `last`. 0 unless all of them are in registers. */
static ir_value pick_push_dword(reader *r, ir_value byte, uint32_t first, uint64_t last) {
  ir_value srcs[1 + SPIRV_MAX_USER_SGPRS] = {
      ir_op2_imm(&r->b, IR_SUB, ir_op2_imm(&r->b, IR_LSHR, byte, 2), first)};
  uint32_t count = 0;
  for (; first + count <= last; count++) {
    if (count == SPIRV_MAX_USER_SGPRS || !(srcs[1 + count] = spirv_push_dword(r, first + count))) return 0;
  }
  return ir_build(&r->b, IR_PICK, 32, 0, 1 + count, srcs);
}

/* 0 unless all of it is in user SGPRs. */
static ir_value pushed_value(reader *r, const spirv_pointer *p, spirv_cell cell) {
  ir_builder *b = &r->b;
  ir_value dwords[2] = {0}, byte = spirv_dword(r, cell.offset);
  if (p->varying) byte = ir_op2(b, IR_ADD, p->varying, byte);
  for (uint32_t i = 0; 32 * i < stored_bits(cell); i++) {
    dwords[i] = p->varying ? pick_push_dword(r, ir_op2_imm(b, IR_ADD, byte, 4ULL * i), cell.offset / 4 + i,
                                             (cell.offset + p->reach) / 4 + i)
                           : spirv_push_dword(r, cell.offset / 4 + i);
    if (!dwords[i]) return 0;
  }
  if (stored_bits(cell) >= 32) return ir_collect(b, stored_bits(cell) / 32, dwords);
  return ir_convert(b, IR_TRUNC, cell.bits, ir_op2(b, IR_LSHR, dwords[0], ir_op2_imm(b, IR_SHL, byte, 3)));
}

static void load_push_constants(reader *r, const spirv_pointer *p, const spirv_cell *cells,
                                ir_value *values) {
  p->variable->is_used = true;
  bool is_pushed = !p->varying || !spirv_find_user_data(r, (spirv_item){.kind = ITEM_PUSH_CONSTANTS});

  for (uint32_t i = 0; is_pushed && i < p->type->leaves; i++)
    is_pushed = (values[i] = pushed_value(r, p, cells[i])) != 0;
  if (!is_pushed) transfer(r, p, cells, values, true);
}

static void load_descriptors(reader *r, const spirv_pointer *p, spirv_value *value) {
  spirv_pointer each = *p;
  uint32_t dwords = p->variable->resource->leaves, count = value->type->leaves / dwords;
  ir_value first = ir_op2_imm(&r->b, IR_MUL, p->element, count);
  for (uint32_t i = 0; i < count; i++) {
    each.element = ir_op2_imm(&r->b, IR_ADD, first, i);
    spirv_descriptor(r, &each, 0, dwords, value->leaves + (size_t)i * dwords);
  }
  value->variable = p->variable;
}

static bool is_own_memory(const spirv_pointer *p) {
  return p->storage == SpvStorageClassFunction || p->storage == SpvStorageClassPrivate;
}

static const spirv_value *load(reader *r, const spirv_pointer *p) {
  spirv_variable *v = p->variable;
  bool is_whole = is_own_memory(p) && p->type == v->type;
  if (is_whole && v->content_block == r->b.block) return v->content;
  spirv_value *value = spirv_value_new(r, p->type);
  if (p->storage == SpvStorageClassUniformConstant) {
    load_descriptors(r, p, value);
    return value;
  }
  const spirv_cell *cells = cells_of(r, p);
  if (p->storage == SpvStorageClassInput)
    load_input(r, p, cells, value->leaves);
  else if (p->storage == SpvStorageClassPushConstant)
    load_push_constants(r, p, cells, value->leaves);
  else
    transfer(r, p, cells, value->leaves, true);
  for (uint32_t i = 0; i < p->type->leaves; i++) {
    if (cells[i].bits == 1) value->leaves[i] = ir_icmp(&r->b, IR_NE, value->leaves[i], spirv_dword(r, 0));
  }
  if (is_whole) {
    v->content = value;
    v->content_block = r->b.block;
  }
  return value;
}

const spirv_value *spirv_load(reader *r, const spirv_pointer *p) {
  r->b.flags = 0;
  return load(r, p);
}

void spirv_note_write(reader *r, const spirv_pointer *p) {
  spirv_variable *v = p->variable;
  if (p->storage == SpvStorageClassInput) spirv_fail(r, "it writes to memory that is read-only");
  r->stage->writes_memory |= spirv_has_explicit_layout(p->storage) || p->coordinates;
  if (!v) return;
  v->is_written = true;
  v->content_block = NULL;
  uint32_t first = p->varying ? p->first : p->offset, end = p->varying ? p->end : p->offset + p->type->size;
  vec_each(port, v->ports) port->is_written |= port->offset >= first && port->offset < end;
}

void spirv_store(reader *r, const spirv_pointer *p, const spirv_value *value) {
  r->b.flags = 0;
  spirv_expect_like(r, p->type, value->type);
  spirv_charge(r, p->type->leaves);
  const spirv_cell *cells = cells_of(r, p);
  ir_value *values = arena_copy(r->arena, spirv_leaves(r, value), p->type->leaves * sizeof *values);
  for (uint32_t i = 0; i < p->type->leaves; i++) {
    r->stores_booleans |= cells[i].bits == 1;
    if (cells[i].bits == 1) values[i] = ir_convert(&r->b, IR_ZEXT, 32, values[i]);
  }
  transfer(r, p, cells, values, false);
  spirv_note_write(r, p);
  if (!is_own_memory(p) || p->type != p->variable->type || value->pointer) return;
  p->variable->content = value;
  p->variable->content_block = r->b.block;
}

/* Operand `mask` has the memory operands, if there are any. */
static const spirv_pointer *accessed_pointer(reader *r, uint32_t i, uint32_t mask) {
  enum {
    SHARED = SpvMemoryAccessVolatileMask | SpvMemoryAccessMakePointerAvailableMask |
             SpvMemoryAccessMakePointerVisibleMask | SpvMemoryAccessNonPrivatePointerMask
  };
  const spirv_pointer *p = spirv_pointer_argument(r, i);
  if (mask >= r->inst.count || !(r->inst.operands[mask] & SHARED) || !spirv_has_explicit_layout(p->storage))
    return p;
  spirv_pointer *coherent = arena_copy(r->arena, p, sizeof *p);
  coherent->marks |= MARK_COHERENT;
  return coherent;
}

bool spirv_read_access(reader *r) {
  switch (r->inst.op) {
  case SpvOpLoad: {
    const spirv_pointer *p = accessed_pointer(r, 0, 1);
    spirv_expect_like(r, p->type, spirv_result_type(r));
    spirv_define(r, spirv_load(r, p));
    return true;
  }
  case SpvOpStore: spirv_store(r, accessed_pointer(r, 0, 2), spirv_argument(r, 1)); return true;
  case SpvOpCopyMemory:
    spirv_store(r, accessed_pointer(r, 0, 2), spirv_load(r, accessed_pointer(r, 1, 2)));
    return true;
  default: return false;
  }
}
