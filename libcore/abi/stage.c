/* The layout of a shader stage. Its parameters and results go where its convention puts them, as a callable
 * function's do; but the hardware or the driver is the caller, and adds rules of its own. */
#include <stdlib.h>

#include "abi/engine.h"
#include "ir/type.h"

const char *const abi_stage_names[] = {"kernel", "ps", "vs", "gs", "es", "hs", "ls", "cs", NULL};

/* The bits of SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR. */
enum {
  PIXEL_INPUTS = 16,
  PERSPECTIVE_WEIGHTS = 0xf,
  ALL_WEIGHTS = 0x7f,
  POSITION_W = 1 << 11,
  FIRST_WEIGHT_VGPRS = 2,
};

/* Where the hardware merges two stages into one wave, eight system SGPRs come before the user's. */
enum { MERGED_WAVE_OFFSET = 5, MERGED_FIRST_USER_SGPR = 8, COMPUTE_TABLE_OFFSET = 16 };

static abi_split copy_split(arena *a, abi_split split) {
  if (split.parts.count) split.parts.at = arena_copy(a, split.parts.at, split.parts.count * sizeof(abi_part));
  split.parts.capacity = split.parts.count;
  return split;
}

/* Pixel inputs. The first sixteen scalars and vectors in VGPRs stand for the hardware's inputs. One that is
 * not addressed takes no register, and those behind it move down. */

typedef struct pixel_inputs {
  abi_entry *entry;
  uint32_t next;
  /* Of the parameter in hand. */
  abi_split *split;
  uint32_t bit;
  bool is_used;
} pixel_inputs;

static void number_pixel_inputs(pixel_inputs *p, const ir_type *type) {
  if (!type->leaves || p->next == PIXEL_INPUTS) return;
  if (type->kind == IR_TYPE_STRUCT || type->kind == IR_TYPE_ARRAY) {
    for (uint32_t i = 0; i < type->count; i++)
      number_pixel_inputs(p, type->kind == IR_TYPE_STRUCT ? type->members[i] : type->element);
    return;
  }
  uint32_t input = 1U << p->next++, first = p->bit;
  p->bit += type->leaves * ir_type_element(type)->bits;
  if (p->is_used) p->entry->pixel_enable |= input;
  p->entry->pixel_address |= p->entry->pixel_enable;
  if (p->entry->pixel_address & input) return;
  vec_each(part, p->split->parts) part->dropped |= part->offset >= first && part->offset < p->bit;
}

/* Without barycentric weights the hardware hangs, and the position's w needs perspective ones. */
static bool lacks_weights(uint32_t inputs) {
  return !(inputs & ALL_WEIGHTS) || (inputs & POSITION_W && !(inputs & PERSPECTIVE_WEIGHTS));
}

static void choose_pixel_inputs(const abi_module *m, abi_convention *cc, const ir_signature *signature,
                                const abi_stage_facts *facts, abi_split *splits, abi_entry *entry) {
  const char *initial = ir_attribute_value(facts->attributes, "InitialPSInputAddr");
  entry->pixel_address = initial ? (uint32_t)strtoul(initial, NULL, 0) & low_bits(PIXEL_INPUTS) : 0;
  pixel_inputs p = {.entry = entry};
  for (uint32_t i = 0; i < signature->param_count; i++) {
    if (signature->params[i].flags & IR_PARAM_INREG) continue;
    p = (pixel_inputs){entry, p.next, &splits[i + 1], 0, !facts->is_used || facts->is_used[i]};
    number_pixel_inputs(&p, signature->params[i].type);
  }
  if (lacks_weights(entry->pixel_address)) {
    entry->pixel_address |= 1;
    entry->pixel_enable |= 1;
    entry->vgprs = FIRST_WEIGHT_VGPRS;
    regset_remove(&cc->vgpr_args, REG_VGPR0, FIRST_WEIGHT_VGPRS);
  }
  /* Mesa enables more at draw time. PAL programs what it is given. */
  if (m->environment->os == TARGET_OS_AMDPAL && lacks_weights(entry->pixel_enable))
    entry->pixel_enable |= entry->pixel_address & -entry->pixel_address;
}

/* Floats of at most 32 bits leave in VGPRs. All else is by definition the same in every lane. */
static void make_results_scalar(arena *a, const ir_type *type, abi_split *split) {
  const ir_leaf *leaves = ir_type_leaves(a, type);
  const uint32_t *starts = abi_leaf_starts(a, type);
  vec_each(part, split->parts) {
    const ir_type *leaf = leaves[abi_leaf_at(starts, type->leaves, part->offset)].type;
    bool is_float = (leaf->kind == IR_TYPE_FLOAT || leaf->kind == IR_TYPE_BFLOAT) && leaf->bits <= 32;
    if (part->carrier <= ABI_IN_SGPR) part->carrier = is_float ? ABI_IN_VGPR : ABI_IN_SGPR;
  }
}

/* The number of the first register of the bank that is above all in the set. */
static unsigned end_of(const regset *set, unsigned bank) {
  unsigned end = 0;
  for (unsigned reg = regset_next(set, bank); reg < bank + REG_VGPR0; reg = regset_next(set, reg + 1))
    end = reg - bank + 1;
  return end;
}

static bool is_merged(const abi_module *m, const abi_entry *entry) {
  return chip_has(m->chip, FEATURE_MERGED_STAGES) &&
         (entry->stage == ABI_STAGE_HS || entry->stage == ABI_STAGE_GS);
}

static abi_entry *new_entry(const abi_module *m, abi_stage stage) {
  const abi_environment *env = m->environment;
  abi_entry *entry = arena_new(&m->job->arena, abi_entry, 1);
  *entry = (abi_entry){.environment = env, .stage = stage, .scratch_source = env->stage_scratch};
  memcpy(entry->inputs, env->inputs, sizeof entry->inputs);
  abi_preload *pointer = &entry->inputs[ABI_INPUT_SCRATCH_DESCRIPTOR];
  if (entry->scratch_source == ABI_SCRATCH_TABLE) {
    *pointer = (abi_preload){pointer->name, is_merged(m, entry) ? MERGED_FIRST_USER_SGPR : 0, 1};
    entry->scratch_table_offset = stage == ABI_STAGE_CS ? COMPUTE_TABLE_OFFSET : 0;
  } else if (entry->scratch_source == ABI_SCRATCH_POINTER) {
    *pointer = (abi_preload){pointer->name, 0, 2};
    entry->user_sgprs = pointer->dwords;
    if (stage == ABI_STAGE_CS) entry->scratch_source = ABI_SCRATCH_BASE;
  }
  return entry;
}

abi_layout *abi_stage_layout(abi_module *m, const abi_convention *convention, const ir_signature *signature,
                             const abi_stage_facts *facts) {
  arena *a = &m->job->arena;
  if (!m->environment->has_stages)
    field_fail(&m->environment->reader, "stage_scratch",
               "is missing, so there are no shader stages here; they need "
               "the os amdpal, mesa3d or none");
  if (signature->variadic) job_fail(m->job, "a shader stage cannot be variadic");
  if (!abi_has_calls(m) && signature->result.type->leaves)
    job_fail(m->job, "a shader on %s exports its results, and cannot return any", m->chip->name);
  abi_convention cc = *convention;
  abi_entry *entry = new_entry(m, cc.stage);
  regset_remove(&cc.sgpr_args, REG_SGPR0, entry->user_sgprs);
  const abi_split *shared = abi_split_signature(m, convention, signature);
  abi_split *splits = arena_array(a, abi_split, signature->param_count + 1);
  for (uint32_t i = 0; i <= signature->param_count; i++) splits[i] = copy_split(a, shared[i]);
  make_results_scalar(a, signature->result.type, &splits[0]);
  if (cc.stage == ABI_STAGE_PS && abi_has_calls(m))
    choose_pixel_inputs(m, &cc, signature, facts, splits, entry);

  abi_layout *layout = abi_lay_out(m, &cc, signature, splits, 0);
  vec_each(value, layout->arguments.values) {
    if (layout->stack_bytes || layout->lane_register != REG_NONE || value->passing != ABI_DIRECT ||
        value->role != ABI_PARAMETER)
      field_fail(&cc.reader, "split",
                 "a shader stage has no caller to keep its values in memory or in lanes");
  }
  layout->entry = entry;
  if (!layout->results.values.count) layout->exit = ABI_EXIT_END;
  entry->vgprs = MAX(entry->vgprs, end_of(&layout->arguments.registers, REG_VGPR0));
  entry->sgprs = MAX(entry->user_sgprs, end_of(&layout->arguments.registers, REG_SGPR0));
  if (abi_has_calls(m) && !chip_has(m->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH))
    entry->inputs[ABI_INPUT_SCRATCH_WAVE_OFFSET].reg =
        is_merged(m, entry) ? MERGED_WAVE_OFFSET : entry->sgprs;

  return layout;
}

void abi_choose_stage_frame(const abi_module *m, abi_layout *layout) {
  unsigned first = MAX(layout->entry->sgprs, end_of(&layout->results.registers, REG_SGPR0));
  for (unsigned i = 0; i < ABI_INPUT_COUNT; i++) {
    const abi_preload *input = &layout->entry->inputs[i];
    if (input->reg != REG_NONE) first = MAX(first, input->reg + input->dwords);
  }
  if (!chip_has(m->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH)) {
    layout->scratch_descriptor = align_up(first, 4);
    first = layout->scratch_descriptor + 4;
  }
  if (first + 2 > m->chip->sgprs.limit)
    job_fail(m->job, "its parameters and results leave no SGPRs for a stack");
  layout->stack_pointer = first;
  layout->frame_pointer = first + 1;
}
