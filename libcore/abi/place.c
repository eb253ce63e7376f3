/* Finds a place for every part of a callable function's arguments and result. */
#include <stdlib.h>

#include "abi/engine.h"
#include "ir/type.h"

/* How many of the latest shared places a part tries before it opens a new one. */
enum { SHARING_WINDOW = 8, MAX_STACK_BYTES = 1 << 28 };

typedef struct open_place {
  uint32_t place;
  abi_carrier wanted;
} open_place;

/* Fills one direction. A result that does not fit sets `overflowed`, and what was placed is thrown away. */
typedef struct placer {
  const abi_module *m;
  const abi_convention *cc;
  arena *arena;
  bool is_result, overflowed;
  regset pool;
  uint32_t stack_bytes, lanes;
  vec(open_place) open;
  abi_transfer out;
  /* Of the value in hand. */
  const char *name;
  const uint32_t *starts;
  uint32_t leaf_count;
  const abi_assignment *pin;
  regset pin_left;
} placer;

static const abi_assignment *find_pin(const abi_convention *cc, uint32_t index) {
  vec_each(pin, cc->pinned) {
    if (strtoul(pin->name, NULL, 10) == index) return pin; /* "result" reads as 0 */
  }
  return NULL;
}

/* The lowest aligned run of `count` free registers in the bank, or REG_NONE. */
static unsigned take_run(regset *pool, unsigned bank, unsigned count, unsigned align) {
  for (unsigned first = regset_next(pool, bank); first + count <= bank + REG_VGPR0;
       first = regset_next(pool, first + 1)) {
    unsigned length = 0;
    while (length < count && regset_has(pool, first + length)) length++;
    if (length < count || first % align) continue;
    regset_remove(pool, first, count);
    return first;
  }
  return REG_NONE;
}

static uint32_t take_stack(placer *p, uint32_t size, uint32_t align) {
  uint64_t offset = align_up(p->stack_bytes, align), end = offset + align_up(size, 4);
  if (end > MAX_STACK_BYTES)
    job_fail(p->m->job, "the arguments take more than %d bytes of stack", MAX_STACK_BYTES);
  p->stack_bytes = (uint32_t)end;
  return (uint32_t)offset;
}

static void add_places(placer *p, abi_carrier carrier, unsigned reg, uint32_t offset, unsigned count) {
  bool in_registers = carrier <= ABI_IN_MASK;
  for (unsigned i = 0; i < count; i++) {
    abi_place place = {carrier, in_registers ? reg + i : reg, 0,
                       carrier == ABI_IN_LANE ? offset + i : offset};
    if (carrier == ABI_ON_STACK) place.offset += 4 * i;
    vec_push(p->arena, p->out.places, place);
  }
  if (in_registers) regset_add(&p->out.registers, reg, carrier == ABI_IN_MASK ? p->m->wave_size / 32 : count);
}

static bool try_registers(placer *p, regset *pool, abi_carrier carrier, unsigned count) {
  unsigned length = carrier == ABI_IN_MASK ? p->m->wave_size / 32 : count;
  unsigned align = length > 2 ? 4 : length;
  unsigned reg = take_run(pool, carrier == ABI_IN_VGPR ? REG_VGPR0 : REG_SGPR0, length, align);
  if (reg != REG_NONE) add_places(p, carrier, reg, 0, count);
  return reg != REG_NONE;
}

static bool try_carrier(placer *p, abi_carrier carrier, unsigned count) {
  if (carrier <= ABI_IN_MASK) return try_registers(p, &p->pool, carrier, count);
  if (carrier == ABI_ON_STACK) {
    p->overflowed |= p->is_result;
    add_places(p, carrier, REG_NONE, take_stack(p, 4 * count, count > 2 ? MIN(16, p->cc->stack_align) : 4),
               count);
    return true;
  }
  if (p->is_result || p->lanes + count > p->m->wave_size) return false;
  if (p->cc->lane_register == REG_NONE)
    field_fail(&p->cc->reader, "lane_register", "is missing, but the policy puts %s in a lane", p->name);
  add_places(p, carrier, p->cc->lane_register, p->lanes, count);
  p->lanes += count;
  return true;
}

static abi_carrier next_carrier(const placer *p, abi_carrier full) {
  if (full == ABI_IN_MASK || full == ABI_IN_LANE) return ABI_IN_VGPR;
  bool is_scalar = full == ABI_IN_SGPR;
  if (p->is_result && !is_scalar) return ABI_ON_STACK;
  abi_overflow overflow = is_scalar ? p->cc->sgpr_overflow : p->cc->vgpr_overflow;
  if (overflow == ABI_OVERFLOW_ERROR)
    field_fail(&p->cc->reader,
               p->is_result ? "sgpr_results"
               : is_scalar  ? "sgpr_args"
                            : "vgpr_args",
               "has no room for %s, and %s is 'error'", p->name,
               is_scalar ? "sgpr_overflow" : "vgpr_overflow");
  return overflow == ABI_OVERFLOW_VGPR    ? ABI_IN_VGPR
         : overflow == ABI_OVERFLOW_LANES ? ABI_IN_LANE
                                          : ABI_ON_STACK;
}

/* A pin overrides the part's carrier with its own bank. */
static void take_pinned(placer *p, abi_carrier wanted, unsigned count, bool is_uniform) {
  bool is_scalar = regset_next(&p->pin->registers, 0) < REG_VGPR0;
  abi_carrier carrier = !is_scalar ? ABI_IN_VGPR : wanted == ABI_IN_MASK ? ABI_IN_MASK : ABI_IN_SGPR;
  if (carrier == ABI_IN_SGPR && !is_uniform)
    field_fail(&p->cc->reader, "pinned", "%s is pinned to SGPRs, so it needs inreg", p->name);
  for (unsigned i = 0; i < count; i++)
    if (!try_registers(p, &p->pin_left, carrier, 1))
      field_fail(&p->cc->reader, "pinned", "%s does not fit in %s", p->name,
                 regset_text(p->arena, &p->pin->registers));
}

/* Appends `count` places that stay together. */
static void take_places(placer *p, abi_carrier carrier, unsigned count, bool is_uniform) {
  if (p->pin)
    take_pinned(p, carrier, count, is_uniform);
  else
    while (!try_carrier(p, carrier, count)) carrier = next_carrier(p, carrier);
}

/* Puts at most a dword of the value's bits at `shift` in a place, as a piece for each leaf. */
static void add_pieces(placer *p, uint32_t place, unsigned shift, uint32_t from, uint32_t to,
                       abi_extension extension) {
  for (uint32_t leaf = abi_leaf_at(p->starts, p->leaf_count, from); from < to; leaf++) {
    uint32_t end = MIN(to, p->starts[leaf + 1]);
    bool extends = end == to && shift + end - from < 32 && p->out.places.at[place].carrier != ABI_IN_MASK;
    vec_push(p->arena, p->out.pieces,
             (abi_piece){leaf, place, from - p->starts[leaf], end - from, shift,
                         extends ? extension : ABI_EXTEND_NONE});
    shift += end - from;
    from = end;
  }
  p->out.places.at[place].used_bits = extension == ABI_EXTEND_FLOAT ? 32 : shift;
}

/* Bytes and halves keep their natural alignment, at which the hardware reads them for free. */
static bool try_sharing(placer *p, const abi_part *part) {
  for (uint32_t i = p->open.count - MIN(p->open.count, SHARING_WINDOW); i < p->open.count; i++) {
    const open_place *open = &p->open.at[i];
    unsigned shift = align_up(p->out.places.at[open->place].used_bits, part->bits == 16 ? 16
                                                                       : part->bits % 8 ? 1
                                                                                        : 8);
    if (open->wanted != part->carrier || shift + part->bits > 32) continue;
    add_pieces(p, open->place, shift, part->offset, part->offset + part->bits, ABI_EXTEND_NONE);
    return true;
  }
  return false;
}

static void place_part(placer *p, const abi_part *part, bool is_uniform) {
  bool shares = part->shares && part->carrier != ABI_IN_MASK;
  if (part->dropped || (shares && try_sharing(p, part))) return;
  uint32_t dwords = divide_up(part->bits, 32), first = p->out.places.count, end = part->offset + part->bits;
  for (uint32_t taken = 0; taken < dwords; taken += part->tuple ? dwords : 1)
    take_places(p, part->carrier, part->tuple ? dwords : 1, is_uniform);
  for (uint32_t i = 0, from = part->offset; i < dwords; i++, from += 32)
    add_pieces(p, first + i, 0, from, MIN(end, from + 32), part->extension);
  if (shares) vec_push(p->arena, p->open, (open_place){first, part->carrier});
}

static int by_position(const void *left, const void *right) {
  const abi_piece *a = left, *b = right;
  return a->leaf != b->leaf ? (a->leaf > b->leaf) - (a->leaf < b->leaf) : a->offset - b->offset;
}

static void place_value(placer *p, abi_value value, const abi_split *split, bool is_uniform) {
  static const uint32_t address_starts[] = {0, 32};
  bool is_direct = split->passing == ABI_DIRECT;
  p->starts = is_direct ? abi_leaf_starts(p->arena, value.type) : address_starts;
  p->leaf_count = is_direct ? value.type->leaves : 1;
  value.passing = split->passing;
  value.first_piece = p->out.pieces.count;
  vec_each(part, split->parts) place_part(p, part, is_uniform);
  value.piece_count = p->out.pieces.count - value.first_piece;
  if (value.piece_count > 1)
    qsort(p->out.pieces.at + value.first_piece, value.piece_count, sizeof(abi_piece), by_position);
  vec_push(p->arena, p->out.values, value);
}

/* Gives up the rest of the aligned run of VGPRs that earlier parameters have begun. */
static void start_aligned_run(placer *p) {
  for (unsigned reg = regset_next(&p->pool, REG_VGPR0);
       reg < REG_AGPR0 && (reg - REG_VGPR0) % p->cc->parameter_align; reg = regset_next(&p->pool, reg))
    regset_remove(&p->pool, reg, 1);
  p->open.count = 0;
}

/* A pinned value shares places only with itself. */
static void place_declared(placer *p, const ir_param *param, uint32_t number, const abi_split *split) {
  abi_value value = {
      .role = number ? ABI_PARAMETER : ABI_RESULT, .type = param->type, .index = number ? number - 1 : 0};
  p->name = number ? arena_format(p->arena, "parameter %u", number) : "the result";
  p->pin = find_pin(p->cc, number);
  if (split->passing == ABI_STACK_COPY) {
    if (p->pin) field_fail(&p->cc->reader, "pinned", "%s is byval, so it lies on the stack", p->name);
    if (p->cc->vgpr_overflow == ABI_OVERFLOW_ERROR)
      field_fail(&p->cc->reader, "vgpr_overflow", "is 'error', but %s is byval and needs the stack", p->name);
    uint32_t align = param->align ? param->align : param->pointee->align;
    value.stack_offset = take_stack(p, MAX(param->pointee->size, 4), MAX(align, 4));
  }
  if (number && !p->pin && p->cc->parameter_align > 1) start_aligned_run(p);
  __typeof__(p->open) open_before = p->open;
  if (p->pin) {
    p->pin_left = p->pin->registers;
    p->open = (__typeof__(p->open)){0};
  }
  place_value(p, value, split, param->flags & IR_PARAM_INREG || p->cc->stage);
  if (p->pin) p->open = open_before;
  p->pin = NULL;
}

/* Something that the signature does not spell out, and so no policy sees. */
static void place_extra(placer *p, abi_role role, uint32_t index, unsigned bits, abi_carrier carrier,
                        const char *name) {
  abi_part part = {.bits = bits, .carrier = carrier};
  abi_value value = {.role = role, .index = index, .type = ir_type_scalar(p->arena, IR_TYPE_INT, bits)};
  p->name = name;
  place_value(p, value, &(abi_split){.parts = {&part, 1, 1}}, true);
}

static regset input_registers(const placer *p, abi_input input) {
  regset set = {0};
  if (p->cc->named_inputs >> input & 1)
    regset_add(&set, p->cc->input_registers[input], p->m->environment->inputs[input].dwords);
  return set;
}

static void place_input(placer *p, abi_input input) {
  const abi_preload *known = &p->m->environment->inputs[input];
  abi_assignment pin = {known->name, input_registers(p, input)};
  p->pin = p->cc->named_inputs >> input & 1 ? &pin : NULL;
  p->pin_left = pin.registers;
  place_extra(p, ABI_IMPLICIT, input, 32 * known->dwords,
              input == ABI_INPUT_LOCAL_IDS ? ABI_IN_VGPR : ABI_IN_SGPR, known->name);
  p->pin = NULL;
}

static placer new_placer(const abi_module *m, const abi_convention *cc, bool is_result) {
  placer p = {.m = m, .cc = cc, .arena = &m->job->arena, .is_result = is_result};
  p.pool = is_result ? cc->vgpr_results : cc->vgpr_args;
  regset_unite(&p.pool, is_result ? &cc->sgpr_results : &cc->sgpr_args);
  return p;
}

/* False if the result goes through memory. */
static bool place_result(const abi_module *m, const abi_convention *cc, const ir_signature *signature,
                         const abi_split *split, abi_transfer *results) {
  if (!signature->result.type->leaves) return true;
  if (cc->exit == ABI_EXIT_END || cc->exit == ABI_EXIT_JUMP)
    field_fail(&cc->reader, "exit", "is '%s', so a function cannot have a result", abi_exit_names[cc->exit]);
  if (split->passing == ABI_BY_REFERENCE) return false;
  placer p = new_placer(m, cc, true);
  place_declared(&p, &signature->result, 0, split);
  if (p.overflowed && cc->result_overflow == ABI_OVERFLOW_ERROR)
    field_fail(&cc->reader, "vgpr_results", "has no room for the result, and result_overflow is 'error'");
  if (!p.overflowed) *results = p.out;
  return !p.overflowed;
}

static void place_arguments(placer *p, const ir_signature *signature, const abi_split *splits,
                            abi_inputs inputs, bool needs_result_address) {
  for (uint32_t i = 1; i <= signature->fixed_count; i++) {
    const abi_assignment *pin = find_pin(p->cc, i);
    if (pin) regset_subtract(&p->pool, &pin->registers);
  }
  for (abi_inputs left = inputs; left; left &= left - 1) {
    regset taken = input_registers(p, trailing_zeros(left));
    regset_subtract(&p->pool, &taken);
  }
  if (needs_result_address) place_extra(p, ABI_RESULT_ADDRESS, 0, 32, ABI_IN_VGPR, "the result's address");
  for (uint32_t i = 1; i <= signature->fixed_count; i++)
    place_declared(p, &signature->params[i - 1], i, &splits[i]);
  if (signature->variadic) place_extra(p, ABI_VARIADIC_LIST, 0, 64, ABI_IN_VGPR, "the variadic list");
  for (abi_inputs left = inputs; left; left &= left - 1) place_input(p, trailing_zeros(left));
}

static void add_if_any(regset *set, unsigned first, unsigned count) {
  if (first != REG_NONE) regset_add(set, first, count);
}

static void set_register_sets(abi_layout *layout, const abi_convention *cc) {
  layout->reserved = cc->reserved;
  add_if_any(&layout->reserved, cc->stack_pointer, 1);
  add_if_any(&layout->reserved, cc->scratch_descriptor, 4);
  layout->preserved = cc->preserved;
  regset_unite(&layout->preserved, &layout->reserved);
  add_if_any(&layout->preserved, cc->frame_pointer, 1);
  regset_subtract(&layout->preserved, &layout->results.registers);
  if (cc->return_address != REG_NONE) regset_remove(&layout->preserved, cc->return_address, 2);
  add_if_any(&layout->reserved, layout->lane_register, 1);
}

abi_layout *abi_lay_out(const abi_module *m, const abi_convention *cc, const ir_signature *signature,
                        const abi_split *splits, abi_inputs inputs) {
  abi_layout *layout = arena_new(&m->job->arena, abi_layout, 1);
  bool in_registers = place_result(m, cc, signature, &splits[0], &layout->results);
  placer p = new_placer(m, cc, false);
  place_arguments(&p, signature, splits, inputs, !in_registers);
  layout->name = cc->name;
  layout->arguments = p.out;
  layout->return_address = cc->return_address;
  layout->stack_pointer = cc->stack_pointer;
  layout->frame_pointer = cc->frame_pointer;
  layout->scratch_descriptor = cc->scratch_descriptor;
  layout->lane_register = p.lanes ? cc->lane_register : REG_NONE;
  layout->stack_align = cc->stack_align;
  layout->stack_bytes = p.stack_bytes;
  layout->waiter = cc->waiter;
  layout->exit = cc->exit;
  set_register_sets(layout, cc);
  return layout;
}

abi_inputs abi_passable_inputs(const abi_module *m) {
  abi_inputs inputs = ABI_INPUT_BIT(ABI_INPUT_DISPATCH_PTR) | ABI_INPUT_BIT(ABI_INPUT_QUEUE_PTR) |
                      ABI_INPUT_BIT(ABI_INPUT_KERNARG_PTR) | ABI_INPUT_BIT(ABI_INPUT_DISPATCH_ID) |
                      ABI_INPUT_BIT(ABI_INPUT_LOCAL_IDS) | ABI_INPUT_BIT(ABI_INPUT_IMPLICITARG_PTR) |
                      ABI_INPUT_BIT(ABI_INPUT_LDS_KERNEL_ID);
  if (!chip_has(m->chip, FEATURE_GROUP_IDS_IN_TTMP)) inputs |= 7 * ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X);
  return inputs | (m->environment->user_sgprs & ~(ABI_INPUT_BIT(ABI_INPUT_FIRST_CUSTOM) - 1));
}

const abi_split *abi_split_signature(const abi_module *m, const abi_convention *cc,
                                     const ir_signature *signature) {
  abi_split *splits = arena_array(&m->job->arena, abi_split, signature->fixed_count + 1);
  for (uint32_t i = 0; i <= signature->fixed_count; i++)
    splits[i] = abi_split_value(m->job, cc->split, m->chip, m->wave_size, signature, i);
  return splits;
}

const abi_layout *abi_function_layout(abi_module *m, const abi_convention *convention,
                                      const ir_signature *signature, abi_inputs inputs) {
  if (convention->stage)
    field_fail(&convention->reader, "stage",
               "is set, so it suits a shader stage, and those cannot be called");
  ir_signature fixed = *signature;
  fixed.param_count = fixed.fixed_count;
  abi_known_layout known = {.convention = convention,
                            .wave_size = m->wave_size,
                            .signature = abi_signature_text(&m->job->arena, &fixed),
                            .inputs = inputs};
  vec_each(other, m->layouts) {
    if (other->convention != convention || other->wave_size != known.wave_size ||
        strcmp(other->signature, known.signature))
      continue;
    if (other->inputs == inputs) return other->layout;
    known.splits = other->splits;
  }
  if (!known.splits) known.splits = abi_split_signature(m, convention, &fixed);
  abi_layout *layout = abi_lay_out(m, convention, &fixed, known.splits, inputs);
  abi_seal_layout(m, layout, known.signature);
  known.layout = layout;
  vec_push(&m->job->arena, m->layouts, known);
  return layout;
}
