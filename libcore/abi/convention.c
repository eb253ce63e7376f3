/* Reads a convention and checks that any signature under it can be compiled to correct code. */
#include <stdlib.h>

#include "abi/engine.h"
#include "support/choice.h"

const char *const abi_waiter_names[] = {"callee", "caller", NULL};
const char *const abi_exit_names[] = {"return", "end", "fall_through", "jump", NULL};

/* What the widest instructions and the spiller need at the least. */
enum { MIN_USABLE_SGPRS = 24, MIN_USABLE_VGPRS = 16 };

static regset span(unsigned first, unsigned count) {
  regset set = {0};
  if (first != REG_NONE) regset_add(&set, first, count);
  return set;
}

static unsigned size_of(regset set) {
  unsigned count = 0;
  for (unsigned i = 0; i < COUNT_OF(set.words); i++) count += count_ones(set.words[i]);
  return count;
}

static regset without(regset set, regset removed) {
  regset_subtract(&set, &removed);
  return set;
}

/* Reading. */

static regset read_pool(const field_reader *r, const char *name, unsigned bank) {
  regset pool = field_registers(r, name), strays = without(pool, span(bank, REG_VGPR0));
  if (size_of(strays))
    field_fail(r, name, "takes only %s, not %s", bank ? "VGPRs" : "SGPRs",
               regset_text(&r->job->arena, &strays));
  return pool;
}

/* The first register of a set that must be one aligned run. */
static unsigned first_of_tuple(const field_reader *r, const char *name, regset set, unsigned bank,
                               unsigned count) {
  unsigned first = regset_next(&set, 0), align = count > 2 ? 4 : count;
  if (size_of(set) != count || first / REG_VGPR0 != bank / REG_VGPR0 || first % align ||
      size_of(without(set, span(first, count))))
    field_fail(r, name, "must be %s such as %s, not '%s'", count > 1 ? "an aligned run" : "one register",
               registers_text(&r->job->arena, bank + 8, count), regset_text(&r->job->arena, &set));
  return first;
}

static uint16_t read_tuple(const field_reader *r, const char *name, unsigned bank, unsigned count) {
  regset set = field_registers(r, name);
  return size_of(set) ? first_of_tuple(r, name, set, bank, count) : REG_NONE;
}

static abi_assignments read_assignments(const field_reader *owner, const char *name) {
  abi_assignments list = {0};
  const wk_field *table = field_find(owner->table, name);
  if (!table) return list;
  field_reader r = field_enter(owner, table);
  field_each(field, table) {
    wk_field named[] = {*field, WK_END};
    named->name = field_key(r.job, table, field);
    r.table = &(wk_field)WK_TABLE(NULL, named);
    abi_assignment assignment = {named->name, field_registers(&r, named->name)};
    if (size_of(assignment.registers)) vec_push(&r.job->arena, list, assignment);
  }
  return list;
}

static void check_pins(const abi_convention *cc) {
  vec_each(pin, cc->pinned) {
    bool is_number = pin->name[0] != '0' && pin->name[0] && !pin->name[strspn(pin->name, "0123456789")];
    if (!is_number && strcmp(pin->name, "result"))
      field_fail(&cc->reader, "pinned", "'%.200s' is neither a parameter's number nor 'result'", pin->name);
    regset vgprs = without(pin->registers, span(REG_SGPR0, REG_VGPR0));
    if (regset_next(&vgprs, REG_AGPR0) < REG_COUNT ||
        (size_of(vgprs) && size_of(vgprs) < size_of(pin->registers)))
      field_fail(&cc->reader, "pinned", "%s must be only SGPRs or only VGPRs", pin->name);
  }
}

static void read_overflows(abi_convention *cc) {
  const field_reader *r = &cc->reader;
  cc->sgpr_overflow = field_choice(
      r, "sgpr_overflow", (const char *const[]){"error", "stack", "vgpr", "lanes", NULL}, ABI_OVERFLOW_VGPR);
  cc->vgpr_overflow =
      field_choice(r, "vgpr_overflow", (const char *const[]){"error", "stack", NULL}, ABI_OVERFLOW_STACK);
  cc->result_overflow =
      field_choice(r, "result_overflow", (const char *const[]){"error", "memory", NULL}, ABI_OVERFLOW_STACK);
}

static void read_frame(abi_convention *cc) {
  const field_reader *r = &cc->reader;
  cc->return_address = read_tuple(r, "return_address", REG_SGPR0, 2);
  cc->stack_pointer = read_tuple(r, "stack_pointer", REG_SGPR0, 1);
  cc->frame_pointer = read_tuple(r, "frame_pointer", REG_SGPR0, 1);
  cc->scratch_descriptor = read_tuple(r, "scratch_descriptor", REG_SGPR0, 4);
  cc->lane_register = read_tuple(r, "lane_register", REG_VGPR0, 1);
  cc->stack_align = field_integer(r, "stack_align", 4, 4096, 16);
  if (!is_power_of_two(cc->stack_align)) field_fail(r, "stack_align", "must be a power of two");
  cc->waiter = field_choice(r, "waits", abi_waiter_names, ABI_CALLEE_WAITS);
  cc->stage = field_choice(r, "stage", abi_stage_names, ABI_STAGE_KERNEL);
  cc->exit = field_choice(r, "exit", abi_exit_names, ABI_EXIT_RETURN);
}

static abi_convention *read_resolved(job *j, const wk_field *table) {
  static const char *const fields[] = {
      "name",          "split",          "vgpr_args",       "sgpr_args",     "parameter_align",
      "vgpr_results",  "sgpr_results",   "sgpr_overflow",   "vgpr_overflow", "result_overflow",
      "lane_register", "preserved",      "preserved_pools", "reserved",      "pinned",
      "inputs",        "return_address", "stack_pointer",   "frame_pointer", "scratch_descriptor",
      "stack_align",   "waits",          "stage",           "exit",          NULL};
  abi_convention *cc = arena_new(&j->arena, abi_convention, 1);
  field_reader *r = &cc->reader;
  *r = (field_reader){j, "convention", table};
  cc->name = field_text(r, "name");
  if (!cc->name) cc->name = "unnamed";
  r->owner = arena_format(&j->arena, "convention '%.200s'", cc->name);
  field_allow(r, fields);
  const wk_field *split = field_find(table, "split");
  cc->split = abi_policy_read(j, arena_format(&j->arena, "%s: split", r->owner),
                              split ? split : &(wk_field)WK_TEXT(NULL, "llvm"));
  cc->vgpr_args = read_pool(r, "vgpr_args", REG_VGPR0);
  cc->sgpr_args = read_pool(r, "sgpr_args", REG_SGPR0);
  cc->parameter_align = field_integer(r, "parameter_align", 1, 16, 1);
  cc->vgpr_results = read_pool(r, "vgpr_results", REG_VGPR0);
  cc->sgpr_results = read_pool(r, "sgpr_results", REG_SGPR0);
  cc->preserved = field_registers(r, "preserved");
  cc->reserved = field_registers(r, "reserved");
  field_boolean(r, "preserved_pools");
  cc->pinned = read_assignments(r, "pinned");
  cc->inputs = read_assignments(r, "inputs");
  check_pins(cc);
  read_overflows(cc);
  read_frame(cc);
  return cc;
}

abi_convention *abi_convention_read(job *j, const wk_field *definition) {
  return read_resolved(j, field_resolve(j, "conventions", "convention", definition));
}

/* Checking. */

/* What a set of registers is for. Two claims may overlap only if each tolerates the other. */
enum use {
  FIXED = 1 << 0,
  RETURN_ADDRESS = 1 << 1,
  ARGUMENT_POOL = 1 << 2,
  RESULT_POOL = 1 << 3,
  PINNED_ARGUMENT = 1 << 4,
  INPUT = 1 << 5,
  PRESERVED = 1 << 6,
  RESERVED = 1 << 7,
  DESCRIPTOR = 1 << 8,
  PINNED_RESULT = 1 << 9,
  LANES = 1 << 10,
  POOLS = ARGUMENT_POOL | RESULT_POOL,
  RESULTS = RESULT_POOL | PINNED_RESULT,
};

typedef struct claim {
  const char *field;
  regset registers;
  unsigned use, tolerates;
} claim;

typedef vec(claim) claim_vec;

static claim_vec claims_of(const abi_convention *cc) {
  arena *a = &cc->reader.job->arena;
  unsigned kept = field_boolean(&cc->reader, "preserved_pools") ? PRESERVED : 0;
  unsigned beside_arguments = RESULTS | PINNED_ARGUMENT | INPUT | DESCRIPTOR | kept;
  unsigned beside_results = ~(unsigned)(FIXED | RETURN_ADDRESS | RESERVED | PRESERVED | LANES) | kept;
  const claim fixed[] = {
      {"vgpr_args", cc->vgpr_args, ARGUMENT_POOL, beside_arguments},
      {"sgpr_args", cc->sgpr_args, ARGUMENT_POOL, beside_arguments},
      {"vgpr_results", cc->vgpr_results, RESULT_POOL, beside_results},
      {"sgpr_results", cc->sgpr_results, RESULT_POOL, beside_results},
      {"return_address", span(cc->return_address, 2), RETURN_ADDRESS, PRESERVED},
      {"stack_pointer", span(cc->stack_pointer, 1), FIXED, PRESERVED},
      {"frame_pointer", span(cc->frame_pointer, 1), FIXED, PRESERVED},
      {"scratch_descriptor", span(cc->scratch_descriptor, 4), DESCRIPTOR, POOLS | PRESERVED},
      {"lane_register", span(cc->lane_register, 1), LANES, PRESERVED},
      {"preserved", cc->preserved, PRESERVED, ~0U},
      {"reserved", cc->reserved, RESERVED, PRESERVED},
  };
  claim_vec claims = {0};
  for (unsigned i = 0; i < COUNT_OF(fixed); i++) vec_push(a, claims, fixed[i]);
  vec_each(pin, cc->pinned) {
    const char *field = arena_format(a, "pinned[%s]", pin->name);
    if (strcmp(pin->name, "result"))
      vec_push(a, claims, (claim){field, pin->registers, PINNED_ARGUMENT, POOLS | RESULTS | kept});
    else
      vec_push(a, claims, (claim){field, pin->registers, PINNED_RESULT, beside_results & ~DESCRIPTOR});
  }
  vec_each(input, cc->inputs) {
    const char *field = arena_format(a, "inputs.%s", input->name);
    vec_push(a, claims, (claim){field, input->registers, INPUT, POOLS | RESULTS | PRESERVED});
  }
  return claims;
}

static void check_overlaps(const abi_convention *cc, const claim_vec *claims, const regset *existing,
                           const chip *target) {
  arena *scratch = &cc->reader.job->arena;
  vec_each(a, *claims) {
    regset missing = without(a->registers, *existing);
    if (size_of(missing))
      field_fail(&cc->reader, a->field, "%s has no %s", target->name, regset_text(scratch, &missing));
    for (const claim *b = a + 1; b < claims->at + claims->count; b++) {
      if (a->tolerates & b->use && b->tolerates & a->use) continue;
      regset shared = a->registers;
      regset_intersect(&shared, &b->registers);
      if (regset_next(&shared, 0) < REG_COUNT)
        field_fail(&cc->reader, a->field, "overlaps %s in %s", b->field, regset_text(scratch, &shared));
    }
  }
}

/* A prologue and an epilogue run while every argument or result is live, and save SGPRs through a VGPR. */
static void check_room(const abi_convention *cc, const claim_vec *claims, const regset *existing) {
  regset spare = *existing, usable = without(*existing, cc->reserved);
  vec_each(each, *claims) {
    if (each->use != PRESERVED) regset_subtract(&spare, &each->registers);
  }
  if (regset_next(&spare, REG_VGPR0) >= REG_AGPR0)
    field_fail(&cc->reader, "vgpr_args",
               "leaves no room for a prologue: one VGPR must be outside vgpr_args, vgpr_results, pinned, "
               "inputs, lane_register and reserved");
  unsigned sgprs = size_of(without(usable, span(REG_VGPR0, REG_COUNT - REG_VGPR0)));
  unsigned vgprs = size_of(without(usable, span(REG_AGPR0, REG_VGPR0))) - sgprs;
  if (sgprs < MIN_USABLE_SGPRS || vgprs < MIN_USABLE_VGPRS)
    field_fail(&cc->reader, "reserved", "leaves %u SGPRs and %u VGPRs, but code needs %d and %d", sgprs,
               vgprs, MIN_USABLE_SGPRS, MIN_USABLE_VGPRS);
}

static void require(const abi_convention *cc, const char *field, unsigned reg, bool needed, const char *why) {
  if (needed && reg == REG_NONE && !cc->stage) field_fail(&cc->reader, field, "is missing, but %s", why);
}

static void resolve_inputs(const abi_module *m, abi_convention *cc) {
  const abi_preload *known = m->environment->inputs;
  abi_inputs passable = abi_passable_inputs(m);
  abi_inputs group_ids = 7 * ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X);
  field_reader r = cc->reader;
  r.owner = arena_format(&m->job->arena, "%s: inputs", r.owner);
  vec_each(named, cc->inputs) {
    abi_input input = abi_find_input(m->environment, named->name);
    if (input == ABI_INPUT_COUNT || !((passable | group_ids) >> input & 1)) {
      nearest_name nearest = {.wanted = named->name};
      for (unsigned i = 0; i < ABI_INPUT_COUNT; i++)
        if ((passable | group_ids) >> i & 1) nearest_consider(&nearest, known[i].name);
      field_fail(&r, named->name, "is no input that a caller can pass; did you mean '%s'?", nearest.best);
    }
    unsigned bank = input == ABI_INPUT_LOCAL_IDS ? REG_VGPR0 : REG_SGPR0;
    cc->input_registers[input] = first_of_tuple(&r, named->name, named->registers, bank, known[input].dwords);
    cc->named_inputs |= ABI_INPUT_BIT(input) & passable;
  }
}

static regset registers_of_chip(const abi_module *m) {
  /* The R600 family's VGPRs are the channels of its first GPRs. */
  if (!abi_has_calls(m)) return span(REG_VGPR0, 256);
  regset existing = span(REG_SGPR0, m->chip->sgprs.limit);
  regset_add(&existing, REG_VGPR0, MIN(chip_vgprs(m->chip, m->wave_size)->limit, 256));
  if (chip_has(m->chip, FEATURE_AGPRS)) regset_add(&existing, REG_AGPR0, 256);
  return existing;
}

static void check_without_calls(const abi_module *m, const abi_convention *cc) {
  enum { STAGES = 1 << ABI_STAGE_PS | 1 << ABI_STAGE_VS | 1 << ABI_STAGE_GS | 1 << ABI_STAGE_CS };
  if (!(STAGES >> cc->stage & 1))
    field_fail(&cc->reader, "stage", "must be 'ps', 'vs', 'gs' or 'cs', since %s has no calls",
               m->chip->name);
  if (cc->exit != ABI_EXIT_END)
    field_fail(&cc->reader, "exit", "must be 'end', since a shader on %s exports its results", m->chip->name);
}

/* Sets may name more registers than the chip has, so that one convention serves every chip. */
static void fit_to_chip(const abi_module *m, abi_convention *cc) {
  if (!abi_has_calls(m)) check_without_calls(m, cc);
  regset existing = registers_of_chip(m);
  regset *sets[] = {&cc->vgpr_args,    &cc->sgpr_args, &cc->vgpr_results,
                    &cc->sgpr_results, &cc->preserved, &cc->reserved};
  for (unsigned i = 0; i < COUNT_OF(sets); i++) regset_intersect(sets[i], &existing);
  /* llc keeps no AGPR across a call on the chip where they are a file of their own. */
  if (!chip_has(m->chip, FEATURE_UNIFIED_AGPRS)) regset_remove(&cc->preserved, REG_AGPR0, 256);
  bool needs_descriptor = !chip_has(m->chip, FEATURE_ARCHITECTED_FLAT_SCRATCH);
  if (!needs_descriptor || cc->stage) cc->scratch_descriptor = REG_NONE;
  if (cc->stage && cc->exit == ABI_EXIT_RETURN)
    field_fail(&cc->reader, "exit", "is 'return', but a shader stage has no caller");
  require(cc, "scratch_descriptor", cc->scratch_descriptor, needs_descriptor,
          "this chip reaches the stack through one");
  require(cc, "stack_pointer", cc->stack_pointer, true, "any function may spill");
  require(cc, "frame_pointer", cc->frame_pointer, true, "any function may call another");
  require(cc, "return_address", cc->return_address, cc->exit == ABI_EXIT_RETURN, "the exit is 'return'");
  require(cc, "lane_register", cc->lane_register, cc->sgpr_overflow == ABI_OVERFLOW_LANES,
          "sgpr_overflow is 'lanes'");
  if (cc->exit != ABI_EXIT_RETURN) cc->return_address = REG_NONE;
  resolve_inputs(m, cc);
  claim_vec claims = claims_of(cc);
  check_overlaps(cc, &claims, &existing, m->chip);
  if (abi_has_calls(m)) check_room(cc, &claims, &existing);
  cc->sgpr_args = without(cc->sgpr_args, span(cc->scratch_descriptor, 4));
  cc->sgpr_results = without(cc->sgpr_results, span(cc->scratch_descriptor, 4));
}

const abi_convention *abi_convention_for(abi_module *m, const wk_field *definition) {
  vec_each(known, m->conventions) {
    if ((*known)->definition == definition) return *known;
  }
  const wk_field *table = field_resolve(m->job, "conventions", "convention", definition);
  vec_each(known, m->conventions) {
    if (field_equal((*known)->reader.table, table)) return *known;
  }
  abi_convention *cc = read_resolved(m->job, table);
  cc->definition = definition;
  fit_to_chip(m, cc);
  vec_push(&m->job->arena, m->conventions, cc);
  return cc;
}

const abi_convention *abi_default_convention(abi_module *m, const char *llvm_name) {
  const char *table = abi_has_calls(m) ? "conventions" : "r600_conventions";
  const wk_field *name = field_find(field_find(field_find(&abi_builtins, "defaults"), table), llvm_name);
  if (!name) job_fail(m->job, "the calling convention %s is not supported on %s", llvm_name, m->chip->name);
  return abi_convention_for(m, name);
}
