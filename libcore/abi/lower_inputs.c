/* Implicit inputs and kernel arguments: from the registers and the segment that they arrive in to values. */
#include "abi/lower.h"
#include "support/choice.h"

enum { KERNARG_ALIGN = 16, LOCAL_ID_BITS = 10, GROUP_ID_YZ_BITS = 16 };

static const char custom_prefix[] = "wk.input.";

const char *abi_custom_input_name(const ir_function *f, const ir_inst *call) {
  const ir_symbol *callee = call->call->callee ? &f->module->symbols.at[call->call->callee - 1] : NULL;
  if (!callee || callee->defined || strncmp(callee->name, custom_prefix, sizeof custom_prefix - 1))
    return NULL;
  return callee->name + sizeof custom_prefix - 1;
}

static _Noreturn void refuse_unknown_input(const abi_environment *env, const ir_function *f,
                                           const ir_inst *at, const char *name) {
  nearest_name nearest = {.wanted = name};
  for (unsigned i = ABI_INPUT_FIRST_CUSTOM; i < ABI_INPUT_COUNT && env->inputs[i].name; i++)
    nearest_consider(&nearest, env->inputs[i].name);
  vec_each(field, env->header) nearest_consider(&nearest, field->name);
  vec_each(field, env->hidden) nearest_consider(&nearest, field->name);
  ir_fail(f, at, "%s does not supply '%s'; the nearest that it has is '%s'", env->reader.owner, name,
          nearest.best ? nearest.best : "");
}

static abi_query find_by_name(const abi_environment *env, const ir_function *f, const ir_inst *at,
                              const char *name) {
  const abi_hidden *field = abi_find_hidden(&env->header, name);
  if (field) return (abi_query){name, ABI_INPUT_KERNARG_PTR, field};
  field = abi_find_hidden(&env->hidden, name);
  if (field) return (abi_query){name, ABI_INPUT_IMPLICITARG_PTR, field};
  abi_input input = abi_find_input(env, name);
  if (input < ABI_INPUT_FIRST_CUSTOM || input == ABI_INPUT_COUNT) refuse_unknown_input(env, f, at, name);
  return (abi_query){name, input, NULL};
}

bool abi_cast_needs_aperture(const abi_module *m, unsigned from, unsigned to) {
  return chip_has(m->chip, FEATURE_FLAT) && !chip_has(m->chip, FEATURE_APERTURE_REGISTERS) &&
         to == IR_SPACE_FLAT && (from == IR_SPACE_LOCAL || from == IR_SPACE_PRIVATE);
}

abi_query abi_aperture_query(const abi_module *m, unsigned space) {
  static const abi_hidden in_queue[] = {{.name = "hidden_private_base", .offset = 0x44, .size = 4},
                                        {.name = "hidden_shared_base", .offset = 0x40, .size = 4}};
  const abi_hidden *fallback = &in_queue[space == IR_SPACE_LOCAL];
  const abi_hidden *hidden = abi_find_hidden(&m->environment->hidden, fallback->name);
  return (abi_query){fallback->name, hidden ? ABI_INPUT_IMPLICITARG_PTR : ABI_INPUT_QUEUE_PTR,
                     hidden ? hidden : fallback};
}

abi_query abi_resolve_query(const abi_module *m, const abi_node *node, const ir_inst *inst) {
  static const char *const sizes[] = {"hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z",
                                      "hidden_global_size_x", "hidden_global_size_y", "hidden_global_size_z",
                                      "hidden_group_size_x",  "hidden_group_size_y",  "hidden_group_size_z"};
  if (inst->op == IR_CALL)
    return find_by_name(m->environment, node->f, inst, abi_custom_input_name(node->f, inst));
  if (inst->op == IR_APERTURE) return abi_aperture_query(m, inst->imm);
  if (inst->op == IR_CAST_SPACE) return abi_aperture_query(m, (unsigned)inst->offset);
  /* Only Mesa passes the pointer to its buffers. As in LLVM, it is undefined elsewhere. */
  if (inst->op == IR_INTRINSIC)
    return (abi_query){.input = m->environment->stage_scratch == ABI_SCRATCH_POINTER
                                    ? ABI_INPUT_SCRATCH_DESCRIPTOR
                                    : ABI_INPUT_COUNT};
  if (inst->op == IR_VA_START) return (abi_query){.input = ABI_INPUT_COUNT};
  ir_input asked = inst->imm;
  if (asked <= IR_INPUT_LOCAL_ID_Z)
    return (abi_query){.input = ABI_INPUT_LOCAL_ID_X + asked - IR_INPUT_LOCAL_ID_X};
  if (asked <= IR_INPUT_GROUP_ID_Z)
    return (abi_query){.input = ABI_INPUT_GROUP_ID_X + asked - IR_INPUT_GROUP_ID_X};
  if (asked <= IR_INPUT_LOCAL_SIZE_Z)
    return find_by_name(m->environment, node->f, inst, sizes[asked - IR_INPUT_GROUP_COUNT_X]);
  switch (asked) {
  case IR_INPUT_DISPATCH_PTR: return (abi_query){.input = ABI_INPUT_DISPATCH_PTR};
  case IR_INPUT_QUEUE_PTR: return (abi_query){.input = ABI_INPUT_QUEUE_PTR};
  case IR_INPUT_KERNARG_PTR:
    return (abi_query){.input = node->is_entry ? ABI_INPUT_KERNARG_PTR : ABI_INPUT_COUNT};
  case IR_INPUT_IMPLICITARG_PTR: return (abi_query){.input = ABI_INPUT_IMPLICITARG_PTR};
  case IR_INPUT_DISPATCH_ID: return (abi_query){.input = ABI_INPUT_DISPATCH_ID};
  case IR_INPUT_LDS_KERNEL_ID: return (abi_query){.input = ABI_INPUT_LDS_KERNEL_ID};
  default: return (abi_query){.input = ABI_INPUT_COUNT};
  }
}

/* Ids. */

static unsigned local_id_bits(const ir_function *f, unsigned axis) {
  uint32_t size = f->required_group_size[axis] ? f->required_group_size[axis] : f->max_group_size;
  return size > 1 ? MIN(floor_log2(size - 1) + 1, LOCAL_ID_BITS) : 0;
}

static ir_value bit_field(ir_builder *b, ir_value from, unsigned offset, unsigned bits) {
  if (!offset) return ir_op2_imm(b, IR_AND, from, low_bits(bits));
  if (offset + bits == 32) return ir_op2_imm(b, IR_LSHR, from, offset);
  return ir_op3(b, IR_UBFE, from, ir_const(b->f, 32, offset), ir_const(b->f, 32, bits));
}

/* The hardware leaves zeros in the place of an axis that is not enabled. */
static bool has_only_x(const ir_function *f) {
  const abi_entry *entry = f->layout->entry;
  return entry &&
         !(entry->readable & (ABI_INPUT_BIT(ABI_INPUT_LOCAL_ID_Y) | ABI_INPUT_BIT(ABI_INPUT_LOCAL_ID_Z)));
}

static ir_value unpack_local_id(abi_lowering *l, unsigned axis) {
  ir_value packed = l->inputs[ABI_INPUT_LOCAL_IDS];
  if (!packed || has_only_x(l->f)) return packed;
  return bit_field(&l->entry, packed, LOCAL_ID_BITS * axis, local_id_bits(l->f, axis));
}

/* Of the axes that arrived in registers of their own. */
static ir_value pack_local_ids(abi_lowering *l) {
  ir_builder b = l->entry;
  ir_value packed = l->inputs[ABI_INPUT_LOCAL_ID_X];
  if (!packed) return 0;
  abi_inputs wanted = 0;
  vec_each(site, l->node->sites) wanted |= site->wanted;
  for (unsigned axis = 1; axis < 3; axis++) {
    if (!(wanted >> (ABI_INPUT_LOCAL_ID_X + axis) & 1) || !local_id_bits(l->f, axis)) continue;
    ir_value shifted = ir_op2_imm(&b, IR_SHL, l->inputs[ABI_INPUT_LOCAL_ID_X + axis], LOCAL_ID_BITS * axis);
    packed = ir_op2(&b, IR_OR, packed, shifted);
  }
  return packed;
}

static abi_location segment_at(ir_value pointer, uint32_t offset, uint32_t align) {
  return (abi_location){pointer, offset, align, IR_SPACE_CONSTANT, IR_INVARIANT};
}

static ir_value derive_input(abi_lowering *l, abi_input input) {
  ir_value yz = l->inputs[ABI_INPUT_GROUP_ID_YZ];
  const abi_entry *entry = l->node->is_stage ? NULL : l->f->layout->entry;
  switch (input) {
  case ABI_INPUT_LOCAL_ID_X:
  case ABI_INPUT_LOCAL_ID_Y:
  case ABI_INPUT_LOCAL_ID_Z: return unpack_local_id(l, input - ABI_INPUT_LOCAL_ID_X);
  case ABI_INPUT_LOCAL_IDS: return entry ? pack_local_ids(l) : 0;
  case ABI_INPUT_GROUP_ID_Y: return yz ? bit_field(&l->entry, yz, 0, GROUP_ID_YZ_BITS) : 0;
  case ABI_INPUT_GROUP_ID_Z: return yz ? bit_field(&l->entry, yz, GROUP_ID_YZ_BITS, GROUP_ID_YZ_BITS) : 0;
  case ABI_INPUT_IMPLICITARG_PTR:
    if (!entry) return 0;
    return abi_address_of(
        &l->entry, segment_at(l->inputs[ABI_INPUT_KERNARG_PTR], entry->implicit_offset, KERNARG_ALIGN));
  case ABI_INPUT_LDS_KERNEL_ID: return entry ? ir_const(l->f, 32, l->node->kernel_id) : 0;
  default: return 0;
  }
}

ir_value abi_input_value(abi_lowering *l, abi_input input) {
  if (ABI_LOCAL_ID_AXES >> input & 1 && !local_id_bits(l->f, input - ABI_INPUT_LOCAL_ID_X))
    return ir_const(l->f, 32, 0);
  if (!l->inputs[input]) l->inputs[input] = derive_input(l, input);
  return l->inputs[input];
}

/* The segment. Scalar loads take whole dwords, so narrower things are cut out of those. */

typedef struct segment_reader {
  ir_builder *b;
  abi_location start;
  const ir_value *preloaded;
  uint32_t preloaded_count;
  uint32_t last_index;
  ir_value last;
} segment_reader;

static ir_value load_from_segment(const segment_reader *r, uint32_t index, unsigned bits) {
  return ir_load(r->b, abi_memory_at(r->start, 4 * index), r->start.address,
                 (int32_t)(r->start.offset + 4 * index), bits);
}

static ir_value read_dword(segment_reader *r, uint32_t index) {
  if (index < r->preloaded_count) return r->preloaded[index];
  if (!r->last || r->last_index != index) r->last = load_from_segment(r, index, 32);
  r->last_index = index;
  return r->last;
}

static ir_value read_bits(segment_reader *r, uint64_t from, unsigned bits) {
  if (bits == 64 && from % 32 == 0 && from / 32 >= r->preloaded_count)
    return load_from_segment(r, from / 32, 64);
  ir_value *parts = arena_array(ir_scratch(r->b->f), ir_value, bits / 32 + 2);
  unsigned count = 0;
  for (uint64_t end = from + bits, next; from < end; from = next) {
    next = MIN(end, (from | 31) + 1);
    parts[count++] = abi_extract(r->b, read_dword(r, from / 32), from % 32, next - from);
  }
  return ir_collect(r->b, count, parts);
}

static void lower_argument(abi_lowering *l, segment_reader *r, const abi_argument *argument,
                           const ir_operand *defs) {
  const ir_param *param = argument->param;
  if (param->flags & IR_PARAM_BYREF) {
    ir_value address = abi_address_of(r->b, segment_at(r->start.address, argument->offset, KERNARG_ALIGN));
    ir_replace(l->f, defs->value, ir_resize(r->b, IR_ZEXT, param->type->bits, address));
    return;
  }
  const ir_leaf *leaves = ir_type_leaves(ir_scratch(l->f), param->type);
  for (uint32_t i = 0; i < param->type->leaves; i++) {
    if (!ir_info(l->f, defs[i].value)->uses) continue;
    uint64_t from = 8 * ((uint64_t)argument->offset + leaves[i].offset) + leaves[i].bit;
    ir_replace(l->f, defs[i].value, read_bits(r, from, leaves[i].type->bits));
  }
}

static const ir_value *receive(abi_lowering *l, ir_inst *params, unsigned *next, const abi_preload *input) {
  ir_value *dwords = arena_array(ir_scratch(l->f), ir_value, input->dwords);
  for (unsigned i = 0; i < input->dwords; i++, ++*next) {
    dwords[i] = ir_new_def(l->f, params, *next, 32);
    ir_defs(params)[*next].reg = input->reg + i;
    ir_defs(params)[*next].flags = IR_FIXED;
  }
  return dwords;
}

/* The VGPRs come first, where IR_PARAMS can say how narrow they are. */
static const ir_value *receive_preloaded(abi_lowering *l, const abi_entry *entry) {
  abi_input order[ABI_INPUT_COUNT];
  unsigned count = 0, dwords = 0, next = 0;
  for (unsigned i = 0; i < ABI_INPUT_COUNT; i++) {
    abi_input input = (i + ABI_INPUT_LOCAL_ID_X) % ABI_INPUT_COUNT;
    if (entry->inputs[input].reg == REG_NONE) continue;
    order[count++] = input;
    dwords += entry->inputs[input].dwords;
  }
  ir_inst *params = ir_emit(&l->entry, IR_PARAMS, dwords, 0, NULL);
  const ir_value *arguments = NULL;
  for (unsigned i = 0; i < count; i++) {
    abi_input input = order[i];
    if (ABI_LOCAL_ID_AXES >> input & 1 || (input == ABI_INPUT_LOCAL_IDS && has_only_x(l->f)))
      params->imm |= local_id_bits(l->f, next) << 8 * next;
    const ir_value *received = receive(l, params, &next, &entry->inputs[input]);
    if (input == ABI_INPUT_PRELOADED_ARGUMENTS)
      arguments = received;
    else
      l->inputs[input] = ir_collect(&l->entry, entry->inputs[input].dwords, received);
  }
  return arguments;
}

void abi_lower_kernel_entry(abi_lowering *l, const ir_inst *old) {
  const abi_entry *entry = l->f->layout->entry;
  segment_reader r = {.b = &l->entry, .preloaded = receive_preloaded(l, entry)};
  r.start = segment_at(l->inputs[ABI_INPUT_KERNARG_PTR], 0, KERNARG_ALIGN);
  r.preloaded_count = entry->inputs[ABI_INPUT_PRELOADED_ARGUMENTS].dwords;
  const ir_operand *defs = old ? ir_defs(old) : NULL;
  for (const abi_argument *argument = entry->arguments;
       defs && argument < entry->arguments + entry->argument_count; argument++) {
    if (!argument->param) continue;
    lower_argument(l, &r, argument, defs);
    defs += argument->param->type->leaves;
  }
}

/* Queries. */

static ir_value constant_answer(abi_lowering *l, const ir_inst *inst) {
  if (inst->op == IR_VA_START) {
    if (!l->variadic_list) ir_fail(l->f, inst, "va_start is used in a function that is not variadic");
    ir_builder b = l->entry;
    return abi_cast_space(l, &b, l->variadic_list, IR_SPACE_FLAT, IR_SPACE_PRIVATE);
  }
  if (inst->op == IR_INTRINSIC) return ir_undef(l->f, 64);
  /* Outside a kernel, LLVM defines the kernarg pointer to be null. */
  uint32_t value = inst->imm == IR_INPUT_WAVE_SIZE         ? l->m->wave_size
                   : inst->imm == IR_INPUT_STATIC_LDS_SIZE ? l->node->lds_bytes
                                                           : 0;
  return ir_const(l->f, 32, value);
}

static ir_value read_query(abi_lowering *l, ir_builder *b, abi_query query) {
  ir_value value = abi_input_value(l, query.input);
  if (!value && !query.name && !abi_has_calls(l->m))
    ir_fail(l->f, b->before, "a shader on %s has only its parameters, and cannot read %s", l->m->chip->name,
            l->m->environment->inputs[query.input].name);
  /* A stage gets only what its signature spells out. As in LLVM, the standard inputs are undefined there. */
  if (!value && !query.name) return ir_undef(l->f, 64);
  if (!value)
    ir_fail(l->f, b->before, "%s cannot read the input '%s'",
            l->node->is_stage ? "a shader stage" : "a shader's function", query.name);
  if (!query.field) return value;
  segment_reader r = {.b = b, .start = segment_at(value, 0, 4)};
  return read_bits(&r, 8ULL * query.field->offset, 8 * query.field->size);
}

ir_value abi_cast_space(abi_lowering *l, ir_builder *b, ir_value address, unsigned from, unsigned to) {
  if (from == to) return address;
  if (abi_cast_needs_aperture(l->m, from, to)) {
    ir_value flat = ir_collect(b, 2, (ir_value[]){address, read_query(l, b, abi_aperture_query(l->m, from))});
    return ir_select(b, ir_icmp(b, IR_NE, address, ir_const(b->f, 32, UINT32_MAX)), flat,
                     ir_const(b->f, 64, 0));
  }
  ir_inst *cast = ir_emit(b, IR_CAST_SPACE, 1, 1, &address);
  cast->offset = (int32_t)from;
  cast->imm = to;
  return ir_new_def(b->f, cast, 0, ir_space_bits(to));
}

static ir_value answer(abi_lowering *l, ir_builder *b, const ir_inst *inst) {
  if (inst->op == IR_CAST_SPACE)
    return abi_cast_space(l, b, ir_resolve(l->f, ir_src(inst, 0)), (unsigned)inst->offset, inst->imm);
  abi_query query = abi_resolve_query(l->m, l->node, inst);
  return query.input == ABI_INPUT_COUNT ? constant_answer(l, inst) : read_query(l, b, query);
}

void abi_lower_queries(abi_lowering *l) {
  vec_each(each, l->node->queries) {
    ir_inst *inst = *each;
    ir_builder b = ir_before(l->f, inst);
    ir_value value = answer(l, &b, inst);
    unsigned offset = 0, width = ir_bits(l->f, value);
    ir_each_def(def, inst) {
      unsigned bits = ir_bits(l->f, def->value);
      if (inst->op == IR_CALL && offset + bits > width)
        ir_fail(l->f, inst, "the input '%s' has only %u bits", abi_custom_input_name(l->f, inst), width);
      ir_replace(l->f, def->value, abi_extract(&b, value, offset, bits));
      offset += bits;
    }
    ir_remove(l->f, inst);
  }
}
