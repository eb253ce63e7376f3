#include "gcn/late/stream.h"

#include "gcn/late/late.h"

gcn_module *gcn_module_of(compilation *c) {
  arena *a = &c->job->arena;
  if (c->gcn) return c->gcn;
  c->gcn = arena_new(a, gcn_module, 1);
  c->gcn->opcode_classes = arena_new(a, uint32_t, ISA_OP_COUNT);
  c->gcn->streams = arena_new(a, gcn_stream *, c->module->symbols.count);
  vec_push(a, c->gcn->outside_names, "SCRATCH_RSRC_DWORD0");
  vec_push(a, c->gcn->outside_names, "SCRATCH_RSRC_DWORD1");
  return c->gcn;
}

gcn_stream *gcn_stream_new(compilation *c, ir_function *f) {
  arena *a = &c->job->arena;
  gcn_stream *s = arena_array(a, gcn_stream, 1);
  *s = (gcn_stream){.arena.job = c->job, .c = c, .chip = c->chip, .function = f, .hazards = hazard_tables};
  while (s->hazards->generation && strcmp(s->hazards->generation, c->chip->generation) != 0) s->hazards++;
  if (!s->hazards->generation) job_fail(c->job, "the hazards of %s are not known", c->chip->name);
  gcn_module_of(c)->streams[f->symbol] = s;
  return s;
}

/* The lists of blocks that follow each other share an allocation, so that few of them have to grow. */
static gcn_inst_vec room_for_block(gcn_stream *s) {
  enum { LEAST_ROOM = 32, SHARED_ROOM = 256 };
  gcn_inst_vec *last = s->blocks.count ? &vec_last(s->blocks).insts : NULL;
  if (!last || last->capacity - last->count < LEAST_ROOM)
    return (gcn_inst_vec){arena_array(&s->arena, gcn_inst *, SHARED_ROOM), 0, SHARED_ROOM};
  gcn_inst_vec rest = {last->at + last->count, 0, last->capacity - last->count};
  last->capacity = last->count;
  return rest;
}

void gcn_begin_block(gcn_stream *s, uint32_t label) {
  while (s->block_of_label.count <= label) vec_push(&s->arena, s->block_of_label, UINT32_MAX);
  s->block_of_label.at[label] = s->blocks.count;
  gcn_block block = {.insts = room_for_block(s)};
  vec_push(&s->arena, s->blocks, block);
}

/* Cleared in parts, each short enough for plain stores. */
static inline gcn_inst *blank_inst(gcn_stream *s, isa_op op) {
  gcn_inst *inst = arena_array(&s->arena, gcn_inst, 1);
  memset(inst, 0, offsetof(gcn_inst, spans));
  memset(&inst->isa, 0, offsetof(isa_inst, defs));
  memset(inst->isa.defs, 0, sizeof inst->isa.defs);
  memset(inst->isa.srcs, 0, sizeof inst->isa.srcs / 2);
  memset(inst->isa.srcs + ISA_MAX_SRCS / 2, 0, sizeof inst->isa.srcs / 2);
  inst->isa.op = (uint16_t)op;
  return inst;
}

gcn_inst *gcn_inst_new(gcn_stream *s, isa_op op) { return blank_inst(s, op); }

static inline gcn_inst *append(gcn_stream *s, isa_op op, gcn_role role) {
  gcn_inst *inst = blank_inst(s, op);
  inst->role = (uint8_t)role;
  inst->annotation = s->annotation;
  if (role == GCN_CALL || role == GCN_LEAVE) s->meets_other_code = true;
  gcn_inst_vec *insts = &vec_last(s->blocks).insts;
  vec_push(&s->arena, *insts, inst);
  return inst;
}

isa_inst *gcn_append(gcn_stream *s, isa_op op) { return &append(s, op, GCN_ORDINARY)->isa; }

void gcn_append_branch(gcn_stream *s, isa_op op, uint32_t label) {
  append(s, op, GCN_BRANCH)->target = label;
}

void gcn_append_wait(gcn_stream *s, unsigned kinds) { append(s, ISA_S_NOP, GCN_WAIT)->target = kinds; }

static gcn_inst *append_scalar(gcn_stream *s, isa_op op, unsigned reg, isa_operand second) {
  gcn_inst *inst = append(s, op, GCN_ORDINARY);
  inst->isa.defs[0] = inst->isa.srcs[0] = isa_register(reg, 1);
  inst->isa.srcs[1] = second;
  return inst;
}

static void name_symbol(gcn_inst *inst, object_relocation_kind kind, uint32_t symbol, int32_t addend) {
  inst->relocation = (uint8_t)kind;
  inst->target = symbol;
  inst->addend = addend;
}

/* The encoder adds to each addend the literal's distance from the end of the s_getpc. */
static void append_relative_address(gcn_stream *s, unsigned reg, uint32_t symbol, int32_t addend,
                                    bool of_slot) {
  isa_operand literal = {.kind = ISA_LITERAL};
  gcn_append(s, ISA_S_GETPC_B64)->defs[0] = isa_register(reg, 2);
  if (gcn_has_quirk(s, QUIRK_PC_NOT_EXTENDED))
    append_scalar(s, ISA_S_SEXT_I32_I16, reg + 1, (isa_operand){0});
  name_symbol(append_scalar(s, ISA_S_ADD_U32, reg, literal), of_slot ? RELOC_GOTPCREL32_LO : RELOC_REL32_LO,
              symbol, addend);
  name_symbol(append_scalar(s, ISA_S_ADDC_U32, reg + 1, literal),
              of_slot ? RELOC_GOTPCREL32_HI : RELOC_REL32_HI, symbol, addend);
}

/* A loader cannot patch a distance, so the address of what it may have to supply is loaded from memory. */
void gcn_append_address(gcn_stream *s, unsigned reg, uint32_t symbol, int32_t addend) {
  const ir_symbol *target = &s->c->module->symbols.at[symbol];
  bool loaded =
      !target->defined && (target->visibility == IR_VISIBLE_DEFAULT || target->linkage == IR_LINK_WEAK);
  append_relative_address(s, reg, symbol, loaded ? 0 : addend, loaded);
  if (!loaded) return;
  isa_inst *load = gcn_append(s, ISA_S_LOAD_B64);
  load->defs[0] = load->srcs[ISA_BASE] = isa_register(reg, 2);
  if (!addend) return;
  append_scalar(s, ISA_S_ADD_U32, reg, isa_constant((uint32_t)addend));
  append_scalar(s, ISA_S_ADDC_U32, reg + 1, isa_constant(addend < 0 ? UINT32_MAX : 0));
}

void gcn_append_symbol_move(gcn_stream *s, unsigned reg, uint32_t symbol, object_relocation_kind kind) {
  gcn_inst *inst = append(s, ISA_S_MOV_B32, GCN_ORDINARY);
  inst->isa.defs[0] = isa_register(reg, 1);
  inst->isa.srcs[0] = (isa_operand){.kind = ISA_LITERAL};
  name_symbol(inst, kind, symbol, 0);
}

static uint32_t symbol_named(const compilation *c, const char *name) {
  vec_each(symbol, c->module->symbols) {
    if (!strcmp(symbol->name, name)) return (uint32_t)(symbol - c->module->symbols.at);
  }
  uint32_t index = 0;
  while (index < c->gcn->outside_names.count && strcmp(c->gcn->outside_names.at[index], name) != 0) index++;
  if (index == c->gcn->outside_names.count) vec_push(&c->job->arena, c->gcn->outside_names, name);
  return GCN_SYMBOL_SCRATCH_RSRC0 + index;
}

void gcn_relocate_last(gcn_stream *s, object_relocation_kind kind, const char *name, int32_t addend) {
  name_symbol(vec_last(vec_last(s->blocks).insts), kind, symbol_named(s->c, name), addend);
}

void gcn_append_call(gcn_stream *s, const ir_call *call, unsigned target, bool tail) {
  const abi_layout *own = s->function->layout;
  gcn_inst *inst = append(s, tail ? ISA_S_SETPC_B64 : ISA_S_SWAPPC_B64, tail ? GCN_LEAVE : GCN_CALL);
  inst->isa.srcs[0] = isa_register(target, 2);
  if (!tail) inst->isa.defs[0] = isa_register(call->layout->return_address, 2);
  inst->crossing_waits = call->layout->waiter == ABI_CALLEE_WAITS;
  /* A callee that does not wait before it returns would let our caller down. */
  job_check(s->c->job, !tail || inst->crossing_waits || own->entry || own->waiter == ABI_CALLER_WAITS ||
                           call->layout->exit != ABI_EXIT_RETURN);
  if (call->callee) vec_push(&s->c->job->arena, s->callees, call->callee - 1);
  s->calls_indirectly |= !call->callee;
}

void gcn_append_return(gcn_stream *s, unsigned return_address) {
  gcn_inst *inst = append(s, ISA_S_SETPC_B64, GCN_LEAVE);
  inst->isa.srcs[0] = isa_register(return_address, 2);
  inst->crossing_waits = s->function->layout->waiter == ABI_CALLER_WAITS;
}

void gcn_append_fall_through(gcn_stream *s) { append(s, ISA_S_NOP, GCN_LEAVE); }
