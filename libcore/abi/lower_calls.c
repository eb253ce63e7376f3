/* Both sides of a call: a function's entry and returns, and the calls that it makes. */
#include "abi/lower.h"

enum { VARIADIC_SLOT_ALIGN = 4 };

static const ir_type address_type = {.kind = IR_TYPE_INT, .bits = 32, .leaves = 1, .size = 4, .align = 4};

static bool is_in_registers(const abi_place *place) { return place->carrier <= ABI_IN_MASK; }

static unsigned count_in_registers(const abi_transfer *transfer) {
  unsigned count = 0;
  vec_each(place, transfer->places) count += is_in_registers(place);
  return count;
}

static void fix(ir_operand *operand, unsigned reg) {
  operand->reg = reg;
  operand->flags = IR_FIXED;
}

static abi_location private_at(ir_value address, uint32_t align) {
  return (abi_location){.address = address, .align = align, .space = IR_SPACE_PRIVATE};
}

static abi_location stack_arguments(ir_builder *b, ir_op op, const abi_layout *layout) {
  return private_at(layout->stack_bytes ? ir_build(b, op, 32, 0, 0, NULL) : 0, layout->stack_align);
}

static uint32_t pointee_align(const ir_param *param) {
  return param->align ? param->align : param->pointee->align;
}

/* Receiving. */

/* Gives `inst` a fixed result for each place in registers, and returns the contents of all places. */
static ir_value *define_registers(ir_function *f, ir_inst *inst, const abi_transfer *transfer) {
  ir_value *places = arena_new(ir_scratch(f), ir_value, transfer->places.count);
  unsigned next = 0;
  vec_each(place, transfer->places) {
    if (!is_in_registers(place)) continue;
    places[place - transfer->places.at] = ir_new_def(f, inst, next, place->carrier == ABI_IN_MASK ? 1 : 32);
    fix(&ir_defs(inst)[next++], place->reg);
  }
  return places;
}

static ir_value unpack_whole(ir_builder *b, const abi_transfer *transfer, const abi_value *value,
                             const ir_value *places) {
  return abi_unpack(b, transfer, value, places, &(uint32_t){0}, 0,
                    value->passing == ABI_DIRECT ? value->type : &address_type);
}

static void load_leaves(ir_builder *b, abi_location from, const ir_type *type, const ir_operand *old) {
  const ir_leaf *leaves = ir_type_leaves(ir_scratch(b->f), type);
  for (uint32_t i = 0; i < type->leaves; i++)
    if (ir_info(b->f, old[i].value)->uses) ir_replace(b->f, old[i].value, abi_load_leaf(b, from, &leaves[i]));
}

static void unpack_leaves(ir_builder *b, const abi_transfer *transfer, const abi_value *value,
                          const ir_value *places, const ir_operand *old) {
  const ir_leaf *leaves = ir_type_leaves(ir_scratch(b->f), value->type);
  for (uint32_t i = 0, piece = 0; i < value->type->leaves; i++)
    if (ir_info(b->f, old[i].value)->uses)
      ir_replace(b->f, old[i].value, abi_unpack(b, transfer, value, places, &piece, i, leaves[i].type));
}

static ir_value receive_stack_copy(abi_lowering *l, abi_location stack, const abi_value *value) {
  ir_builder *b = &l->entry;
  const ir_param *param = &l->f->signature->params[value->index];
  stack.offset = value->stack_offset;
  stack.flags = 0;
  if (pointee_align(param) > stack.align) {
    abi_location aligned = abi_new_slot(b, param->pointee->size, pointee_align(param));
    abi_copy_bytes(b, aligned, stack, param->pointee->size);
    stack = aligned;
  }
  return abi_cast_space(l, b, abi_address_of(b, stack), IR_SPACE_PRIVATE, param->type->space);
}

/* A caller need not write the bytes of a stack place that no piece uses, so they are not read. */
static void fetch_other_places(ir_builder *b, const abi_transfer *in, abi_location stack, ir_value *places) {
  vec_each(place, in->places) {
    ir_value *contents = &places[place - in->places.at];
    if (place->carrier == ABI_ON_STACK) {
      unsigned bits = place->used_bits <= 8 ? 8 : place->used_bits <= 16 ? 16 : 32;
      *contents =
          ir_load(b, abi_memory_at(stack, place->offset), stack.address, (int32_t)place->offset, bits);
    } else if (place->carrier == ABI_IN_LANE) {
      ir_inst *get = ir_emit(b, IR_GET_LANE, 1, 0, NULL);
      get->imm = place->reg;
      get->offset = (int32_t)place->offset;
      *contents = ir_new_def(b->f, get, 0, 32);
    }
  }
}

static ir_value receive_extra(abi_lowering *l, ir_inst *params, unsigned *next, unsigned reg) {
  fix(&ir_defs(params)[*next], reg);
  return ir_new_def(l->f, params, (*next)++, 32);
}

static ir_value *emit_params(abi_lowering *l) {
  const abi_layout *layout = l->f->layout;
  bool has_ttmps = chip_has(l->m->chip, FEATURE_GROUP_IDS_IN_TTMP) && l->node->needs & ABI_GROUP_ID_AXES;
  bool has_pointer = l->node->needs & ABI_INPUT_BIT(ABI_INPUT_SCRATCH_DESCRIPTOR);
  unsigned next = count_in_registers(&layout->arguments);
  ir_inst *params = ir_emit(&l->entry, IR_PARAMS, next + 2 * has_ttmps + 2 * has_pointer, 0, NULL);
  if (has_ttmps) {
    l->inputs[ABI_INPUT_GROUP_ID_X] = receive_extra(l, params, &next, ABI_GROUP_ID_X_REGISTER);
    l->inputs[ABI_INPUT_GROUP_ID_YZ] = receive_extra(l, params, &next, ABI_GROUP_ID_YZ_REGISTER);
  }
  if (has_pointer) {
    ir_value halves[2];
    for (unsigned i = 0; i < 2; i++)
      halves[i] =
          receive_extra(l, params, &next, layout->entry->inputs[ABI_INPUT_SCRATCH_DESCRIPTOR].reg + i);
    l->inputs[ABI_INPUT_SCRATCH_DESCRIPTOR] = ir_collect(&l->entry, 2, halves);
  }
  return define_registers(l->f, params, &layout->arguments);
}

void abi_lower_function_entry(abi_lowering *l, const ir_inst *old) {
  ir_builder *b = &l->entry;
  const abi_transfer *in = &l->f->layout->arguments;
  ir_value *places = emit_params(l);
  abi_location stack = stack_arguments(b, IR_INCOMING, l->f->layout);
  stack.flags = l->overwrites_incoming ? 0 : IR_INVARIANT;
  fetch_other_places(b, in, stack, places);
  vec_each(value, in->values) {
    if (value->role != ABI_PARAMETER) {
      ir_value *home = value->role == ABI_IMPLICIT         ? &l->inputs[value->index]
                       : value->role == ABI_RESULT_ADDRESS ? &l->result_address
                                                           : &l->variadic_list;
      *home = unpack_whole(b, in, value, places);
    }
  }
  uint32_t first_leaf = 0;
  vec_each(value, in->values) {
    if (!old || value->role != ABI_PARAMETER || !value->type->leaves) continue;
    const ir_operand *defs = &ir_defs(old)[first_leaf];
    first_leaf += value->type->leaves;
    if (value->passing == ABI_DIRECT)
      unpack_leaves(b, in, value, places, defs);
    else if (value->passing == ABI_BY_REFERENCE)
      load_leaves(b, private_at(unpack_whole(b, in, value, places), value->type->align), value->type, defs);
    else
      ir_replace(l->f, defs->value, receive_stack_copy(l, stack, value));
  }
}

/* Sending. */

static ir_value *source_values(ir_function *f, const ir_inst *inst) {
  ir_value *values = arena_array(ir_scratch(f), ir_value, inst->src_count);
  for (unsigned i = 0; i < inst->src_count; i++) values[i] = ir_resolve(f, ir_src(inst, i));
  return values;
}

/* An instruction whose sources are `target`, unless that is 0, and then the filled places in registers. */
static ir_inst *emit_with_registers(ir_builder *b, ir_op op, unsigned def_count, ir_value target,
                                    const abi_transfer *transfer, const ir_value *places) {
  unsigned count = target != 0;
  for (uint32_t i = 0; i < transfer->places.count; i++)
    count += places[i] && is_in_registers(&transfer->places.at[i]);
  ir_inst *inst = ir_inst_new(b->f, op, def_count, count);
  inst->location = b->location;
  ir_insert(b->block, b->before, inst);
  unsigned next = 0;
  if (target) ir_set_src(b->f, inst, next++, target);
  for (uint32_t i = 0; i < transfer->places.count; i++) {
    if (!places[i] || !is_in_registers(&transfer->places.at[i])) continue;
    ir_set_src(b->f, inst, next, places[i]);
    fix(&ir_srcs(inst)[next++], transfer->places.at[i].reg);
  }
  return inst;
}

void abi_lower_return(abi_lowering *l, ir_inst *old) {
  ir_builder b = ir_before(l->f, old);
  const abi_transfer *out = &l->f->layout->results;
  const ir_type *type = l->f->signature->result.type;
  const ir_value *leaves = source_values(l->f, old);
  if (l->result_address) abi_store_value(&b, private_at(l->result_address, type->align), type, leaves);
  emit_with_registers(&b, IR_RETURN, 0, 0, out, abi_pack(&b, out, &leaves));
  ir_remove(l->f, old);
}

typedef struct outgoing {
  abi_lowering *l;
  const abi_site *site;
  ir_builder b;
  const ir_signature *signature;
  const ir_value *next_leaf; /* of the arguments */
  abi_location result;
  vec(const abi_value *) copied; /* byval arguments, */
  u32_vec copied_from;           /* and their pointers */
} outgoing;

static abi_location pointee_of(const ir_param *param, ir_value pointer) {
  return (abi_location){.address = pointer, .align = pointee_align(param), .space = param->type->space};
}

/* They lie end to end in a block of the caller's, as llc has it. */
static ir_value store_variadic_arguments(outgoing *o) {
  const ir_param *first = o->signature->params + o->signature->fixed_count,
                 *end = o->signature->params + o->signature->param_count;
  uint64_t size = 0;
  for (const ir_param *param = first; param < end; param++)
    size +=
        align_up((param->flags & IR_PARAM_BYVAL ? param->pointee : param->type)->size, VARIADIC_SLOT_ALIGN);
  if (size > INT32_MAX) ir_fail(o->l->f, o->site->inst, "the variadic arguments are too large");
  abi_location at = abi_new_slot(&o->b, (uint32_t)size, VARIADIC_SLOT_ALIGN);
  for (const ir_param *param = first; param < end; param++) {
    const ir_type *type = param->flags & IR_PARAM_BYVAL ? param->pointee : param->type;
    if (param->flags & IR_PARAM_BYVAL)
      abi_copy_bytes(&o->b, at, pointee_of(param, *o->next_leaf), type->size);
    else
      abi_store_value(&o->b, at, type, o->next_leaf);
    o->next_leaf += param->type->leaves;
    at.offset += align_up(type->size, VARIADIC_SLOT_ALIGN);
  }
  return abi_cast_space(o->l, &o->b, at.address, IR_SPACE_PRIVATE, IR_SPACE_FLAT);
}

static const ir_value *only_leaf(outgoing *o, ir_value value) {
  return value ? arena_copy(ir_scratch(o->l->f), &value, sizeof value) : NULL;
}

static const ir_value *prepare_parameter(outgoing *o, const abi_value *value) {
  const ir_value *leaves = o->next_leaf;
  o->next_leaf += value->type->leaves;
  if (value->passing == ABI_STACK_COPY) {
    vec_push(ir_scratch(o->l->f), o->copied, value);
    vec_push(ir_scratch(o->l->f), o->copied_from, *leaves);
  }
  if (value->passing != ABI_BY_REFERENCE) return leaves;
  abi_location copy = abi_new_slot(&o->b, value->type->size, value->type->align);
  abi_store_value(&o->b, copy, value->type, leaves);
  return only_leaf(o, copy.address);
}

/* The leaves that the value's pieces come from. */
static const ir_value *prepare(outgoing *o, const abi_value *value) {
  switch (value->role) {
  case ABI_RESULT_ADDRESS:
    o->result = abi_new_slot(&o->b, o->signature->result.type->size, o->signature->result.type->align);
    return only_leaf(o, o->result.address);
  case ABI_VARIADIC_LIST: return only_leaf(o, store_variadic_arguments(o));
  case ABI_IMPLICIT: {
    abi_inputs axes = value->index == ABI_INPUT_LOCAL_IDS ? ABI_LOCAL_ID_AXES : ABI_INPUT_BIT(value->index);
    return o->site->wanted & axes ? only_leaf(o, abi_input_value(o->l, value->index)) : NULL;
  }
  default: return prepare_parameter(o, value);
  }
}

static void fill_other_places(outgoing *o, const ir_call *call, const ir_value *places) {
  const abi_transfer *in = &call->layout->arguments;
  abi_location stack = stack_arguments(&o->b, call->tail ? IR_INCOMING : IR_OUTGOING, call->layout);
  const ir_signature *declared = o->site->callee && call->layout == o->site->callee->layout
                                     ? o->site->callee->f->signature
                                     : o->signature;
  for (uint32_t i = 0; i < o->copied.count; i++) {
    const ir_param *param = &declared->params[o->copied.at[i]->index];
    abi_location to = stack;
    to.offset = o->copied.at[i]->stack_offset;
    abi_copy_bytes(&o->b, to, pointee_of(param, o->copied_from.at[i]), param->pointee->size);
  }
  vec_each(place, in->places) {
    ir_value contents = places[place - in->places.at];
    if (!contents || is_in_registers(place)) continue;
    if (place->carrier == ABI_ON_STACK) {
      ir_store(&o->b, abi_memory_at(stack, place->offset), stack.address, (int32_t)place->offset, contents);
    } else {
      ir_inst *put = ir_emit(&o->b, IR_PUT_LANE, 0, 1, &contents);
      put->imm = place->reg;
      put->offset = (int32_t)place->offset;
    }
  }
}

/* A tail call's results are already where the caller's caller expects them. */
static void return_as_is(abi_lowering *l, ir_inst *old, const abi_transfer *results, const ir_value *places) {
  ir_builder b = ir_before(l->f, old);
  emit_with_registers(&b, IR_RETURN, 0, 0, results, places);
  ir_remove(l->f, old);
  uint32_t kept = 0;
  vec_each(other, l->node->returns) {
    if (*other != old) l->node->returns.at[kept++] = *other;
  }
  l->node->returns.count = kept;
}

void abi_lower_call(abi_lowering *l, const abi_site *site) {
  ir_inst *old = site->inst;
  ir_call *call = old->call;
  const abi_transfer *in = &call->layout->arguments, *out = &call->layout->results;
  const ir_value *sources = source_values(l->f, old);
  outgoing o = {.l = l,
                .site = site,
                .b = ir_before(l->f, old),
                .signature = call->signature,
                .next_leaf = sources + 1};
  const ir_value **leaves = arena_array(ir_scratch(l->f), const ir_value *, in->values.count);
  for (uint32_t i = 0; i < in->values.count; i++) leaves[i] = prepare(&o, &in->values.at[i]);
  const ir_value *places = abi_pack(&o.b, in, leaves);
  fill_other_places(&o, call, places);
  ir_inst *inst = emit_with_registers(&o.b, IR_CALL, count_in_registers(out), sources[0], in, places);
  inst->call = call;
  inst->memory = old->memory;
  const ir_value *results = define_registers(l->f, inst, out);
  if (call->tail)
    return_as_is(l, old->next, out, results);
  else if (o.result.address)
    load_leaves(&o.b, o.result, call->signature->result.type, ir_defs(old));
  else if (out->values.count)
    unpack_leaves(&o.b, out, out->values.at, results, ir_defs(old));
  ir_remove(l->f, old);
}
