/* A kernel's layout: its kernarg segment, and the registers that the hardware fills. */
#include <stdlib.h>

#include "abi/engine.h"
#include "abi/passes.h"

enum { MAX_KERNARG_BYTES = 1 << 28, INIT16_SGPRS = 16 };

typedef vec(abi_argument) argument_vec;

/* Explicit arguments. */

static bool has_word(const char *list, const char *word) {
  if (!list || !*list) return false;
  size_t length = strlen(word);
  for (const char *at = list; (at = strstr(at, word)); at++)
    if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
  return false;
}

static const char *argument_kind(const ir_param *param, const ir_type *type) {
  static const char images[] = "image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t "
                               "image2d_depth_t image2d_array_depth_t image2d_msaa_t image2d_array_msaa_t "
                               "image2d_msaa_depth_t image2d_array_msaa_depth_t image3d_t";
  const char *base = param->base_type_name;
  if (has_word(param->qualifiers, "pipe")) return "pipe";
  if (base && !strncmp(base, "image", 5) && has_word(images, base)) return "image";
  if (base && !strcmp(base, "sampler_t")) return "sampler";
  if (base && !strcmp(base, "queue_t")) return "queue";
  if (type->kind != IR_TYPE_POINTER) return "by_value";
  return type->space == IR_SPACE_LOCAL ? "dynamic_shared_pointer" : "global_buffer";
}

static const char *unless_empty(const char *text) { return text && *text ? text : NULL; }

static abi_argument describe_explicit(const ir_param *param) {
  static const char *const spaces[] = {"generic", "global", "region", "local", "constant", "private"};
  const ir_type *type = param->flags & IR_PARAM_BYREF ? param->pointee : param->type;
  abi_argument argument = {.kind = argument_kind(param, type),
                           .size = type->size,
                           .param = param,
                           .type = type,
                           .name = unless_empty(param->name),
                           .type_name = unless_empty(param->type_name),
                           .is_const = has_word(param->qualifiers, "const"),
                           .is_restrict = has_word(param->qualifiers, "restrict"),
                           .is_volatile = has_word(param->qualifiers, "volatile"),
                           .is_pipe = has_word(param->qualifiers, "pipe")};
  if (unless_empty(param->access) && has_word("read_only write_only read_write", param->access))
    argument.access = param->access;
  if (type->kind != IR_TYPE_POINTER) return argument;
  if (type->space == IR_SPACE_LOCAL) argument.pointee_align = MAX(param->align, 1);
  bool is_buffer =
      !strcmp(argument.kind, "global_buffer") || !strcmp(argument.kind, "dynamic_shared_pointer");
  if (is_buffer && type->space < COUNT_OF(spaces)) argument.address_space = spaces[type->space];
  if (param->flags & IR_PARAM_NOALIAS && param->flags & (IR_PARAM_READONLY | IR_PARAM_WRITEONLY))
    argument.actual_access = param->flags & IR_PARAM_READONLY ? "read_only" : "write_only";
  return argument;
}

/* They are aligned as if the header were not there. Returns their size. */
static uint32_t add_explicit(const abi_module *m, const ir_signature *signature, abi_entry *entry,
                             argument_vec *list) {
  uint64_t end = 0;
  for (uint32_t i = 0; i < signature->param_count; i++) {
    const ir_param *param = &signature->params[i];
    abi_argument argument = describe_explicit(param);
    uint32_t align =
        param->flags & IR_PARAM_BYREF && param->align ? param->align : MAX(argument.type->align, 1);
    uint64_t offset = align_up(end, align);
    end = offset + argument.size;
    if (end > MAX_KERNARG_BYTES)
      job_fail(m->job, "the kernel's arguments take more than %d bytes", MAX_KERNARG_BYTES);
    argument.offset = m->environment->header_bytes + (uint32_t)offset;
    entry->kernarg_align = MAX(entry->kernarg_align, align);
    vec_push(&m->job->arena, *list, argument);
  }
  return (uint32_t)end;
}

/* Hidden arguments. */

static bool is_present(const abi_module *m, const abi_hidden *field, const abi_kernel_facts *facts) {
  if (field->unless && ir_attribute_value(facts->attributes, field->unless)) return false;
  switch (field->only) {
  case ABI_IF_PRINTF: return facts->uses_printf;
  case ABI_IF_DYNAMIC_LDS: return facts->uses_dynamic_lds;
  case ABI_IF_NO_APERTURES: return !chip_has(m->chip, FEATURE_APERTURE_REGISTERS);
  default: return true;
  }
}

static void add_hidden(const abi_module *m, const abi_hidden_vec *fields, uint32_t start, uint32_t bytes,
                       const abi_kernel_facts *facts, argument_vec *list) {
  uint32_t next = 0;
  vec_each(field, *fields) {
    if (field->offset < next || field->offset + field->size > bytes) continue;
    bool present = is_present(m, field, facts), is_standard = !strncmp(field->name, "hidden_", 7);
    bool has_stand_in = field + 1 != field_end && field[1].offset == field->offset;
    if (!present && (has_stand_in || !m->environment->lists_unused_hidden)) continue;
    vec_push(&m->job->arena, *list,
             (abi_argument){.kind = present && is_standard ? field->name : "hidden_none",
                            .name = present && !is_standard ? field->name : NULL,
                            .offset = start + field->offset,
                            .size = field->size});
    next = field->offset + field->size;
  }
}

static uint32_t hidden_bytes(const abi_environment *env, const abi_kernel_facts *facts) {
  bool is_used = facts->inputs & ABI_INPUT_BIT(ABI_INPUT_IMPLICITARG_PTR);
  if (!is_used && ir_attribute_value(facts->attributes, "amdgpu-no-implicitarg-ptr")) return 0;
  const char *stated = ir_attribute_value(facts->attributes, "amdgpu-implicitarg-num-bytes");
  if (!stated || env->os != TARGET_OS_AMDHSA || env->has_custom_hidden) return env->hidden_bytes;
  return (uint32_t)MIN(strtoul(stated, NULL, 10), 1 << 16);
}

static void lay_out_segment(const abi_module *m, const ir_signature *signature, const abi_kernel_facts *facts,
                            abi_entry *entry) {
  const abi_environment *env = m->environment;
  argument_vec list = {0};
  vec_reserve(&m->job->arena, list, env->header.count + signature->param_count + env->hidden.count);
  entry->kernarg_align = 4;
  add_hidden(m, &env->header, 0, env->header_bytes, facts, &list);
  uint32_t explicit_bytes = add_explicit(m, signature, entry, &list), hidden = hidden_bytes(env, facts);
  entry->implicit_offset = env->header_bytes + align_up(explicit_bytes, env->hidden_align);
  add_hidden(m, &env->hidden, entry->implicit_offset, hidden, facts, &list);
  entry->kernarg_bytes =
      align_up(hidden ? entry->implicit_offset + hidden : env->header_bytes + explicit_bytes, 4);
  if (hidden) entry->kernarg_align = MAX(entry->kernarg_align, env->hidden_align);
  entry->arguments = list.at;
  entry->argument_count = list.count;
}

/* Registers. */

static unsigned count_dwords(const abi_entry *entry, abi_inputs inputs) {
  unsigned dwords = 0;
  for (; inputs; inputs &= inputs - 1) dwords += entry->inputs[trailing_zeros(inputs)].dwords;
  return dwords;
}

static abi_inputs scratch_inputs(const abi_module *m, bool flat) {
  abi_inputs inputs = ABI_INPUT_BIT(ABI_INPUT_SCRATCH_WAVE_OFFSET);
  if (chip_has(m->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH)) return inputs;
  if (m->environment->scratch != ABI_SCRATCH_RELOCATIONS)
    inputs |= ABI_INPUT_BIT(ABI_INPUT_SCRATCH_DESCRIPTOR);
  if (flat && chip_has(m->chip, FEATURE_FLAT))
    inputs |= m->environment->user_sgprs & ABI_INPUT_BIT(ABI_INPUT_FLAT_SCRATCH_INIT);
  return inputs;
}

/* Whole leading arguments, in the user SGPRs that are left even if the kernel turns out to need scratch. */
static unsigned preloadable_dwords(const abi_module *m, const abi_entry *entry, abi_inputs others) {
  abi_preload_rule rule = m->environment->preload;
  if (!rule || !chip_has(m->chip, FEATURE_KERNARG_PRELOAD)) return 0;
  others = (others & m->environment->user_sgprs) |
           (scratch_inputs(m, true) & ~ABI_INPUT_BIT(ABI_INPUT_SCRATCH_WAVE_OFFSET));
  unsigned taken = count_dwords(entry, others), dwords = 0;
  for (const abi_argument *argument = entry->arguments; argument < entry->arguments + entry->argument_count;
       argument++) {
    if (!argument->param) continue;
    unsigned end = divide_up(argument->offset + argument->size, 4);
    bool is_chosen = rule == ABI_PRELOAD_ALL || argument->param->flags & IR_PARAM_INREG;
    if (!is_chosen || argument->param->flags & IR_PARAM_BYREF || taken + end > m->chip->max_user_sgprs) break;
    dwords = end;
  }
  return dwords;
}

static unsigned place_sgprs(abi_entry *entry, abi_inputs inputs, unsigned next) {
  for (; inputs; inputs &= inputs - 1) {
    abi_preload *input = &entry->inputs[trailing_zeros(inputs)];
    input->reg = next;
    next += input->dwords;
  }
  return next;
}

static abi_inputs with_implied(abi_inputs inputs) {
  static const abi_input implications[][2] = {
      {ABI_INPUT_PRELOADED_ARGUMENTS, ABI_INPUT_KERNARG_PTR}, /* for firmware that does not preload */
      {ABI_INPUT_LOCAL_ID_Z, ABI_INPUT_LOCAL_ID_Y},
  };
  for (unsigned i = 0; i < COUNT_OF(implications); i++)
    if (inputs >> implications[i][0] & 1) inputs |= ABI_INPUT_BIT(implications[i][1]);
  return inputs | ABI_INPUT_BIT(ABI_INPUT_LOCAL_ID_X);
}

static void place_ids(const abi_module *m, abi_entry *entry) {
  if (chip_has(m->chip, FEATURE_GROUP_IDS_IN_TTMP)) {
    entry->inputs[ABI_INPUT_GROUP_ID_X].reg = ABI_GROUP_ID_X_REGISTER;
    entry->inputs[ABI_INPUT_GROUP_ID_YZ].reg = ABI_GROUP_ID_YZ_REGISTER;
  }
  bool packed = chip_has(m->chip, FEATURE_PACKED_WORK_ITEM_IDS);
  if (packed) entry->inputs[ABI_INPUT_LOCAL_IDS].reg = REG_VGPR0;
  entry->vgprs = packed ? 1 : count_ones(entry->enabled >> ABI_INPUT_LOCAL_ID_X & 7);
  for (unsigned i = 0; !packed && i < entry->vgprs; i++)
    entry->inputs[ABI_INPUT_LOCAL_ID_X + i].reg = REG_VGPR0 + i;
}

/* The hardware always writes the local ids to GPR 0 and the group's to GPR 1. */
static void place_r600_inputs(const abi_module *m, abi_entry *entry) {
  abi_inputs others = entry->enabled & m->environment->user_sgprs & ~ABI_INPUT_BIT(ABI_INPUT_KERNARG_PTR);
  if (others)
    field_fail(&m->environment->reader, "user_sgprs", "%s has no SGPRs, so it cannot supply %s",
               m->chip->name, entry->inputs[trailing_zeros(others)].name);
  entry->inputs[ABI_INPUT_KERNARG_PTR].reg = ABI_CONSTANT_BUFFER_REGISTER;
  entry->inputs[ABI_INPUT_KERNARG_PTR].dwords = 1;
  for (unsigned axis = 0; axis < 3; axis++) {
    entry->inputs[ABI_INPUT_LOCAL_ID_X + axis].reg = REG_VGPR0 + axis;
    entry->inputs[ABI_INPUT_GROUP_ID_X + axis].reg = REG_VGPR0 + 4 + axis;
  }
}

void abi_enable_inputs(const abi_module *m, abi_entry *entry, abi_inputs wanted) {
  const abi_inputs user =
      (ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X) - 1) | ~(ABI_INPUT_BIT(ABI_INPUT_FIRST_CUSTOM) - 1);
  abi_inputs system = 0;
  if (!chip_has(m->chip, FEATURE_GROUP_IDS_IN_TTMP)) system |= 7 * ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X);
  if (!chip_has(m->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH))
    system |= ABI_INPUT_BIT(ABI_INPUT_SCRATCH_WAVE_OFFSET);
  entry->enabled = with_implied(wanted);
  for (unsigned i = 0; i < ABI_INPUT_COUNT; i++) entry->inputs[i].reg = REG_NONE;
  if (m->chip->architecture == CHIP_R600) {
    place_r600_inputs(m, entry);
    return;
  }
  entry->user_sgprs = place_sgprs(entry, entry->enabled & user, 0);
  if (chip_has(m->chip, FEATURE_USER_SGPR_INIT16_BUG) && m->wave_size == 32)
    entry->user_sgprs = MAX(entry->user_sgprs, INIT16_SGPRS - count_dwords(entry, entry->enabled & system));
  entry->sgprs = place_sgprs(entry, entry->enabled & system, entry->user_sgprs);
  place_ids(m, entry);
}

abi_layout *abi_kernel_layout(abi_module *m, const ir_signature *signature, const abi_kernel_facts *facts) {
  const abi_environment *env = m->environment;
  if (signature->result.type->kind != IR_TYPE_VOID || signature->variadic)
    job_fail(m->job, "a kernel can have neither a result nor variadic arguments");
  abi_entry *entry = arena_new(&m->job->arena, abi_entry, 1);
  *entry = (abi_entry){.environment = env,
                       .code_object_version = env->code_object_version,
                       .uses_dynamic_lds = facts->uses_dynamic_lds,
                       .scratch_source = env->scratch};
  memcpy(entry->inputs, env->inputs, sizeof entry->inputs);
  lay_out_segment(m, signature, facts, entry);
  abi_inputs ids = 7 * ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X) | 7 * ABI_INPUT_BIT(ABI_INPUT_LOCAL_ID_X);
  abi_inputs inputs = (facts->inputs & (env->user_sgprs | ids)) | ABI_INPUT_BIT(ABI_INPUT_KERNARG_PTR);
  if (m->chip->architecture == CHIP_R600) inputs &= ~ABI_INPUT_BIT(ABI_INPUT_QUEUE_PTR); /* it has no queue */
  entry->inputs[ABI_INPUT_PRELOADED_ARGUMENTS].dwords = preloadable_dwords(m, entry, inputs);
  if (entry->inputs[ABI_INPUT_PRELOADED_ARGUMENTS].dwords)
    inputs |= ABI_INPUT_BIT(ABI_INPUT_PRELOADED_ARGUMENTS);
  entry->readable = inputs;
  abi_enable_inputs(m, entry, inputs);

  abi_layout *layout = arena_new(&m->job->arena, abi_layout, 1);
  *layout = (abi_layout){.name = env->name, .entry = entry, .stack_align = 16, .exit = ABI_EXIT_END};
  layout->return_address = layout->stack_pointer = layout->frame_pointer = REG_NONE;
  layout->scratch_descriptor = layout->lane_register = REG_NONE;
  return layout;
}

static abi_input input_at(const ir_function *f, const abi_preload *inputs, unsigned reg) {
  for (unsigned i = 0; i < ABI_INPUT_COUNT; i++)
    if (inputs[i].reg <= reg && reg < inputs[i].reg + inputs[i].dwords) return i;
  ir_fail(f, NULL, "internal error: register %u is no input of the kernel", reg);
}

static void remove_unused_results(const ir_function *f, ir_inst *params) {
  unsigned kept = 0;
  ir_each_def(def, params) {
    if (ir_info(f, def->value)->uses) ir_defs(params)[kept++] = *def;
  }
  if (kept != params->def_count) params->imm = 0;
  params->def_count = (uint16_t)kept;
}

/* A stage's registers are fixed by its signature. */
static void enable_stage_inputs(const abi_module *m, abi_entry *entry, bool needs_scratch) {
  entry->enabled = needs_scratch ? ABI_INPUT_BIT(ABI_INPUT_SCRATCH_WAVE_OFFSET) : 0;
  if (entry->stage == ABI_STAGE_CS && chip_has(m->chip, FEATURE_GROUP_IDS_IN_TTMP))
    entry->enabled |= 7 * ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X);
}

void abi_place_entry_inputs(compilation *c, ir_function *f, ir_inst *params, bool needs_scratch,
                            bool needs_flat_scratch) {
  abi_entry *entry = f->layout->entry;
  remove_unused_results(f, params);
  if (entry->stage) {
    enable_stage_inputs(c->abi, entry, needs_scratch || needs_flat_scratch);
    return;
  }
  const abi_entry before = *entry;
  abi_inputs wanted = needs_scratch || needs_flat_scratch ? scratch_inputs(c->abi, needs_flat_scratch) : 0;
  ir_each_def(def, params) wanted |= ABI_INPUT_BIT(input_at(f, before.inputs, def->reg));
  /* Ids that share a register are enabled as far as the code was found to read them. */
  if (wanted & ABI_INPUT_BIT(ABI_INPUT_LOCAL_IDS))
    wanted |= entry->readable & 7 * ABI_INPUT_BIT(ABI_INPUT_LOCAL_ID_X);
  /* Callees read trap temporaries without the kernel's help. */
  if (chip_has(c->chip, FEATURE_GROUP_IDS_IN_TTMP))
    wanted |= entry->readable & 7 * ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X);
  abi_enable_inputs(c->abi, entry, wanted);
  if (entry->user_sgprs > c->chip->max_user_sgprs)
    ir_fail(f, NULL, "%s: user_sgprs: the kernel uses %u, but %s preloads at most %u",
            entry->environment->reader.owner, entry->user_sgprs, c->chip->name, c->chip->max_user_sgprs);
  ir_each_def(def, params) {
    abi_input input = input_at(f, before.inputs, def->reg);
    def->reg += entry->inputs[input].reg - before.inputs[input].reg;
  }
}
