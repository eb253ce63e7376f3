/* One work-item: its frames, control flow and calls. */
#include "ir/interp_state.h"
#include "ir/type.h"

enum { MAX_CALL_DEPTH = 4096, VARIADIC_SLOT_BYTES = 4 };

static const interp_layout *layout_of(interp *m, const ir_function *f) {
  interp_layout *layout = &m->layouts[f->symbol];
  if (layout->offsets) return layout;
  layout->offsets = arena_new(&m->job->arena, uint32_t, f->values.count);
  uint32_t constant_words = 0;
  for (ir_value v = 1; v < f->values.count; v++) {
    uint32_t *used = ir_def_of(f, v) ? &layout->frame_words : &constant_words;
    layout->offsets[v] = *used;
    *used += interp_words(ir_bits(f, v));
  }
  layout->constants = arena_new(&m->job->arena, uint64_t, constant_words + 1);
  for (ir_value v = 1; v < f->values.count; v++) {
    if (ir_is_const(f, v)) layout->constants[layout->offsets[v]] = ir_const_value(f, v);
  }
  return layout;
}

void interp_switch_to(interp *m, interp_item *item) {
  m->item = item;
  m->frame = &vec_last(item->storage->frames);
}

static void advance(interp *m) {
  m->frame->inst = m->frame->inst->next;
  m->frame->position++;
}

/* The private objects from `first_object` on belong to the new frame. */
static void push_frame(interp *m, const ir_function *f, uint32_t first_object, uint64_t variadic) {
  interp_storage *s = m->item->storage;
  if (s->frames.count == MAX_CALL_DEPTH) interp_fail(m, "calls nest more than %d deep", MAX_CALL_DEPTH);
  interp_frame frame = {
      f,       layout_of(m, f), f->blocks.at[0]->first, 0, s->words.count, first_object, s->objects.count,
      variadic};
  vec_reserve(&m->job->arena, s->words, (size_t)s->words.count + frame.layout->frame_words + 1);
  s->words.count += frame.layout->frame_words;
  vec_push(&m->job->arena, s->frames, frame);
  interp_switch_to(m, m->item);
  vec_each(slot, f->slots) interp_push_private(m, slot->size, slot->align);
}

void interp_start(interp *m, interp_item *item) {
  m->item = item;
  item->storage = m->spare.count ? vec_pop(m->spare) : arena_new(&m->job->arena, interp_storage, 1);
  push_frame(m, m->kernel, 0, 0);
  if (m->frame->inst->op != IR_PARAMS) return;
  interp_read_arguments(m);
  advance(m);
}

static void send(interp *m, ir_value v) {
  const uint64_t *words = interp_value(m, v);
  for (unsigned i = 0; i < interp_words(interp_bits(m, v)); i++) vec_push(&m->job->arena, m->moved, words[i]);
}

/* Sets the running instruction's results, and steps past it. A call through a pointer of the wrong type
 * may send too little. */
static uint32_t receive(interp *m, uint32_t at) {
  ir_each_def(def, m->frame->inst) {
    unsigned bits = interp_bits(m, def->value);
    unsigned count = interp_words(bits);
    if (at + count > m->moved.count) interp_fail(m, "the caller and the callee disagree on the signature");
    uint64_t *words = memcpy(interp_value(m, def->value), m->moved.at + at, count * sizeof(uint64_t));
    words[count - 1] &= low_bits(bits - 64 * (count - 1));
    at += count;
  }
  advance(m);
  return at;
}

static const ir_block *taken_successor(const interp *m) {
  const ir_inst *inst = m->frame->inst;
  return inst->block->logical.succs[inst->op == IR_BRANCH && !interp_source(m, 0)[0]];
}

static void follow_edge(interp *m) {
  const ir_block *to = taken_successor(m);
  unsigned pred = ir_pred_index(to, IR_LOGICAL, m->frame->inst->block);
  m->moved.count = 0;
  ir_each_phi(phi, to) send(m, ir_src(phi, pred));
  m->frame->inst = to->first;
  m->frame->position = 0;
  for (uint32_t at = 0; m->frame->inst->op == IR_PHI;) at = receive(m, at);
}

static void copy_pointee(interp *m, uint64_t to, const ir_param *param, ir_value pointer) {
  uint32_t size = param->pointee->size;
  const uint8_t *from = interp_bytes(m, param->type->space, interp_value(m, pointer)[0], size, false);
  if (size) memcpy(interp_bytes(m, IR_SPACE_PRIVATE, to, size, true), from, size);
}

static uint32_t variadic_bytes(const ir_param *param) {
  return (uint32_t)align_up((param->flags & IR_PARAM_BYVAL ? param->pointee : param->type)->size,
                            VARIADIC_SLOT_BYTES);
}

/* Lays the arguments behind the fixed ones end to end in private memory. */
static uint64_t store_variadic(interp *m, const ir_signature *signature, const ir_operand *leaf) {
  uint64_t size = 0;
  for (uint32_t i = signature->fixed_count; i < signature->param_count; i++)
    size += variadic_bytes(&signature->params[i]);
  uint64_t first = interp_push_private(m, size, VARIADIC_SLOT_BYTES);
  uint64_t at = first;
  for (uint32_t i = signature->fixed_count; i < signature->param_count; i++) {
    const ir_param *param = &signature->params[i];
    if (param->flags & IR_PARAM_BYVAL) {
      copy_pointee(m, at, param, leaf++->value);
    } else {
      uint8_t *bytes = interp_bytes(m, IR_SPACE_PRIVATE, at, param->type->size, true);
      const ir_leaf *places = ir_type_leaves(&m->job->arena, param->type);
      for (uint32_t k = 0; k < param->type->leaves; k++, leaf++)
        interp_put_bits(bytes + places[k].offset, places[k].bit, interp_value(m, leaf->value),
                        interp_bits(m, leaf->value));
    }
    at += variadic_bytes(param);
  }
  return first;
}

static const ir_function *callee_of(const interp *m, const ir_inst *inst) {
  uint64_t address = inst->call->callee ? 0 : interp_source(m, 0)[0];
  const interp_object *object = inst->call->callee ? NULL : interp_find_object(&m->global, address);
  const ir_function *f = object && object->base == address ? object->function : NULL;
  if (inst->call->callee) f = m->module->symbols.at[inst->call->callee - 1].function;
  if (!f) interp_fail(m, "there is no function at address 0x%llx", (unsigned long long)address);
  if (!f->blocks.count) interp_fail(m, "'%s' is not defined", f->name);
  return f;
}

static void call(interp *m, const ir_inst *inst) {
  const ir_function *callee = callee_of(m, inst);
  const ir_signature *signature = inst->call->signature;
  uint32_t first_object = m->item->storage->objects.count;
  uint32_t fixed_count = signature->variadic ? signature->fixed_count : signature->param_count;
  const ir_operand *leaf = ir_srcs(inst) + 1;
  m->moved.count = 0;
  for (const ir_param *param = signature->params; param != signature->params + fixed_count; param++) {
    if (param->flags & IR_PARAM_BYVAL) {
      uint64_t copy = interp_push_private(m, param->pointee->size, MAX(param->align, param->pointee->align));
      copy_pointee(m, copy, param, leaf++->value);
      if (param->type->space == IR_SPACE_FLAT) copy |= (uint64_t)INTERP_PRIVATE_APERTURE << 32;
      vec_push(&m->job->arena, m->moved, copy);
    } else {
      for (uint32_t k = 0; k < param->type->leaves; k++) send(m, leaf++->value);
    }
  }
  push_frame(m, callee, first_object, signature->variadic ? store_variadic(m, signature, leaf) : 0);
  if (m->frame->inst->op == IR_PARAMS) receive(m, 0);
}

static void leave(interp *m, const ir_inst *inst) {
  interp_storage *s = m->item->storage;
  m->moved.count = 0;
  ir_each_src(src, inst) send(m, src->value);
  s->words.count = m->frame->first_word;
  s->objects.count = m->frame->first_object;
  if (--s->frames.count) {
    interp_switch_to(m, m->item);
    receive(m, 0);
    return;
  }
  vec_push(&m->job->arena, m->spare, s);
  m->item->storage = NULL;
  m->item->status = ITEM_DONE;
}

static uint64_t symbol_address(const interp *m, const ir_inst *inst) {
  if (!m->symbol_addresses[inst->imm])
    interp_fail(m, "'%s' is not defined", m->module->symbols.at[inst->imm].name);
  return m->symbol_addresses[inst->imm] + (uint64_t)(int64_t)inst->offset;
}

/* An instruction that neither waits nor changes the place. */
static void execute(interp *m, const ir_inst *inst) {
  interp_objects *objects = &m->item->storage->objects;
  switch (inst->op) {
  case IR_COLLECT:
  case IR_SPLIT:
  case IR_FREEZE:
  case IR_HOLD: interp_integer(m, inst); break;
  case IR_SYMBOL: interp_set(m, 0, symbol_address(m, inst)); break;
  case IR_SLOT:
    interp_set(m, 0, objects->at[m->frame->first_slot + inst->imm].base + (uint64_t)(int64_t)inst->offset);
    break;
  case IR_ALLOCA: interp_set(m, 0, interp_push_private(m, interp_source(m, 0)[0], inst->imm)); break;
  case IR_STACK_SAVE: interp_set(m, 0, interp_push_private(m, 0, 1)); break;
  case IR_STACK_RESTORE:
    while (objects->count > m->frame->first_slot + m->frame->f->slots.count &&
           vec_last(*objects).base >= interp_source(m, 0)[0])
      objects->count--;
    break;
  case IR_VA_START: interp_set(m, 0, m->frame->variadic); break;
  case IR_APERTURE:
    interp_set(m, 0, inst->imm == IR_SPACE_LOCAL ? INTERP_LOCAL_APERTURE : INTERP_PRIVATE_APERTURE);
    break;
  case IR_INPUT:
    interp_set(m, 0, inst->imm <= IR_INPUT_LOCAL_ID_Z ? m->item->id[inst->imm] : m->inputs[inst->imm]);
    break;
  case IR_FENCE: break;
  case IR_TRAP: interp_fail(m, "trap %u", inst->imm);
  case IR_UNREACHABLE: interp_fail(m, "control reached unreachable code");
  case IR_INTRINSIC: interp_fail(m, "%s is not supported by the interpreter", inst->name);
  case IR_IMAGE_ATOMIC:
  case IR_BUFFER_TO_LDS:
  case IR_GLOBAL_TO_LDS:
  case IR_BUFFER_LOAD:
  case IR_BUFFER_STORE:
  case IR_BUFFER_ATOMIC:
    interp_fail(m, "'%s' is not supported by the interpreter", ir_generic_ops[inst->op].name);
  case IR_TARGET_PURE:
  case IR_TARGET_CONVERGENT:
  case IR_TARGET_EFFECT: interp_intrinsic(m, inst); break;
  default:
    if (inst->op >= IR_ADD && inst->op < IR_FADD)
      interp_integer(m, inst);
    else if (inst->op >= IR_FADD && inst->op <= IR_TRIG_PREOP)
      interp_float(m, inst);
    else if (inst->op >= IR_IMAGE_SAMPLE && inst->op <= IR_IMAGE_SIZE)
      interp_image(m, inst);
    else
      interp_memory(m, inst);
  }
}

void interp_resume(interp *m) {
  m->item->status = ITEM_READY;
  if (ir_traits(m->frame->inst) & IR_TERMINATOR)
    follow_edge(m);
  else
    advance(m);
}

void interp_run(interp *m) {
  interp_item *item = m->item;
  while (item->status == ITEM_READY) {
    const ir_inst *inst = m->frame->inst;
    if (m->steps++ == m->step_limit) interp_fail(m, "the work-group is past its step limit");
    job_poll(m->job);
    switch (inst->op) {
    case IR_JUMP:
    case IR_BRANCH:
      if (m->has_lane_ops && taken_successor(m)->index <= inst->block->index)
        item->status = ITEM_AT_WAVE_STEP;
      else
        follow_edge(m);
      break;
    case IR_CALL: call(m, inst); break;
    case IR_RETURN: leave(m, inst); break;
    case IR_BARRIER: item->status = ITEM_AT_BARRIER; break;
    case IR_READ_FIRST_LANE:
    case IR_READ_LANE:
    case IR_WRITE_LANE:
    case IR_BALLOT: item->status = ITEM_AT_WAVE_STEP; break;
    default: execute(m, inst); advance(m);
    }
  }
}
