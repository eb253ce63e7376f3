/* Gives addresses to the variables in LDS and GDS.
 *
 * A variable that a callable function names has one address in every kernel that reaches the function, so
 * that its code needs no table. Those come first. Each kernel's own variables follow, and then the memory
 * whose size the launch chooses, which every variable without a size stands for. */
#include <stdlib.h>

#include "abi/lower.h"

enum { TRAP_ID = 2 };

typedef struct variable {
  const ir_symbol *symbol;
  uint32_t align;
  uint64_t address;
  bool is_shared, is_dynamic;
  abi_node_vec kernels; /* that reach it */
} variable;

typedef vec(variable *) variable_vec;

typedef struct kernel_memory {
  variable_vec variables;
  abi_node_vec reached;
  uint64_t top[2]; /* of LDS, and of GDS */
  uint32_t dynamic_align;
  bool shares_dynamic;
} kernel_memory;

typedef struct lds {
  abi_graph *g;
  variable *variables;    /* by symbol */
  kernel_memory *kernels; /* by symbol */
  variable_vec shared;
  uint32_t held_count; /* of the first of those, whose addresses are in global variables */
} lds;

static kernel_memory *memory_of(const lds *s, const abi_node *kernel) {
  return &s->kernels[kernel - s->g->nodes];
}

static uint64_t *top_of(const lds *s, const abi_node *kernel, const variable *v) {
  return &memory_of(s, kernel)->top[v->symbol->space == IR_SPACE_REGION];
}

static void note_variable(lds *s, uint32_t index, bool is_shared) {
  variable *v = &s->variables[index];
  const ir_symbol *symbol = &s->g->module->symbols.at[index];
  if (symbol->bytes)
    job_fail(s->g->m->job, "'%s' has an initial value, which local memory cannot have", symbol->name);
  if (symbol->size > UINT32_MAX)
    job_fail(s->g->m->job, "'%s' is too large for local memory (LDS)", symbol->name);
  v->symbol = symbol;
  v->is_dynamic = !symbol->size && !symbol->defined && symbol->space == IR_SPACE_LOCAL;
  /* More alignment than was asked for lets neighbouring accesses merge. */
  uint32_t helpful = symbol->size > 8 ? 16 : symbol->size > 4 ? 8 : symbol->size > 2 ? 4 : symbol->size;
  v->align = MAX(MAX(symbol->align, helpful), 1);
  if (!is_shared || v->is_shared) return;
  v->is_shared = true;
  if (!v->is_dynamic) vec_push(s->g->scratch, s->shared, v);
}

static void give_to_kernel(const lds *s, variable *v, abi_node *kernel) {
  if (v->kernels.count && vec_last(v->kernels) == kernel) return;
  vec_push(s->g->scratch, v->kernels, kernel);
  vec_push(s->g->scratch, memory_of(s, kernel)->variables, v);
}

/* An address that a global variable starts with is the same in every kernel that may load it. */
static void note_held_variables(lds *s) {
  vec_each(holder, s->g->holders) {
    vec_each(reference, (*holder)->references) {
      if (abi_is_in_group_memory(&s->g->module->symbols.at[reference->symbol]))
        note_variable(s, reference->symbol, true);
    }
  }
  s->held_count = s->shared.count;
}

static void fill_holder(const lds *s, ir_symbol *holder) {
  uint8_t *bytes = arena_new(&s->g->m->job->arena, uint8_t, holder->size);
  if (holder->bytes) memcpy(bytes, holder->bytes, holder->size);
  uint32_t kept = 0;
  vec_each(reference, holder->references) {
    const variable *v = &s->variables[reference->symbol];
    uint32_t address = (uint32_t)(v->address + (uint64_t)reference->addend);
    if (v->symbol) memcpy(bytes + reference->offset, &address, sizeof address);
    if (!v->symbol) holder->references.at[kept++] = *reference;
  }
  holder->references.count = kept;
  holder->bytes = bytes;
}

static void reach(lds *s, abi_node *kernel) {
  arena *a = s->g->scratch;
  kernel_memory *memory = memory_of(s, kernel);
  const char *reserved_gds = ir_attribute_value(&kernel->f->attributes, "amdgpu-gds-size");
  if (reserved_gds && chip_has(s->g->m->chip, FEATURE_GDS))
    memory->top[1] = MIN(strtoul(reserved_gds, NULL, 0), s->g->m->chip->lds_bytes);
  vec_push(a, memory->reached, kernel);
  for (uint32_t i = 0; i < memory->reached.count; i++) {
    const abi_node *node = memory->reached.at[i];
    vec_each(address, node->local_addresses) give_to_kernel(s, &s->variables[(*address)->imm], kernel);
    for (uint32_t k = 0; node->loads_addresses && k < s->held_count; k++)
      give_to_kernel(s, s->shared.at[k], kernel);
    vec_each(callee, node->callees) {
      if ((*callee)->visit == kernel->kernel_id + 1) continue;
      (*callee)->visit = kernel->kernel_id + 1;
      vec_push(a, memory->reached, *callee);
    }
  }
}

static int by_alignment(const void *left, const void *right) {
  const variable *a = *(variable *const *)left, *b = *(variable *const *)right;
  return a->align != b->align ? (a->align < b->align) - (a->align > b->align) : (a > b) - (a < b);
}

/* The more kernels have a variable, the lower it goes, so that fewer of them get a hole in its place. */
static int by_kernels(const void *left, const void *right) {
  uint32_t a = (*(variable *const *)left)->kernels.count, b = (*(variable *const *)right)->kernels.count;
  return a != b ? (a < b) - (a > b) : by_alignment(left, right);
}

static void place_shared(lds *s) {
  if (s->shared.count) qsort((void *)s->shared.at, s->shared.count, sizeof(variable *), by_kernels);
  vec_each(each, s->shared) {
    variable *v = *each;
    vec_each(kernel, v->kernels) v->address = MAX(v->address, align_up(*top_of(s, *kernel, v), v->align));
    vec_each(kernel, v->kernels) *top_of(s, *kernel, v) = v->address + v->symbol->size;
  }
}

/* A function that no kernel reaches has no memory to use, and traps. */
static void replace_addresses(const lds *s, const abi_node *node, bool dynamic, uint64_t dynamic_address) {
  vec_each(each, node->local_addresses) {
    ir_inst *inst = *each;
    const variable *v = &s->variables[inst->imm];
    if (v->is_dynamic != dynamic) continue;
    ir_builder b = ir_before(node->f, inst);
    if (!v->kernels.count) ir_emit(&b, IR_TRAP, 0, 0, NULL)->imm = TRAP_ID;
    uint64_t address = (dynamic ? dynamic_address : v->address) + (uint64_t)inst->offset;
    ir_replace(node->f, ir_def(inst, 0), ir_const(node->f, ir_bits(node->f, ir_def(inst, 0)), address));
  }
}

static void place_own(const lds *s, abi_node *kernel) {
  kernel_memory *memory = memory_of(s, kernel);
  if (memory->variables.count)
    qsort((void *)memory->variables.at, memory->variables.count, sizeof(variable *), by_alignment);
  vec_each(each, memory->variables) {
    variable *v = *each;
    if (v->is_dynamic) {
      memory->dynamic_align = MAX(memory->dynamic_align, v->align);
      memory->shares_dynamic |= v->is_shared;
    } else if (!v->is_shared) {
      v->address = align_up(*top_of(s, kernel, v), v->align);
      *top_of(s, kernel, v) = v->address + v->symbol->size;
    }
  }
  if (memory->dynamic_align) memory->top[0] = align_up(memory->top[0], memory->dynamic_align);
  replace_addresses(s, kernel, false, 0);
}

static void check_size(const lds *s, const abi_node *kernel) {
  const kernel_memory *memory = memory_of(s, kernel);
  const chip *target = s->g->m->chip;
  if (memory->top[1] && !chip_has(target, FEATURE_GDS))
    ir_fail(kernel->f, NULL, "%s has no region memory (GDS)", target->name);
  for (unsigned is_region = 0; is_region < 2; is_region++) {
    if (memory->top[is_region] <= target->lds_bytes) continue;
    const ir_symbol *largest = vec_last(memory->variables)->symbol;
    vec_each(v, memory->variables) largest = (*v)->symbol->size > largest->size ? (*v)->symbol : largest;
    ir_fail(kernel->f, NULL, "needs %llu bytes of %s, but %s has %u; the largest variable is '%s'",
            (unsigned long long)memory->top[is_region],
            is_region ? "region memory (GDS)" : "local memory (LDS)", target->name, target->lds_bytes,
            largest->name);
  }
}

static void finish_kernel(const lds *s, abi_node *kernel, uint64_t shared_dynamic_address) {
  kernel_memory *memory = memory_of(s, kernel);
  if (memory->shares_dynamic) memory->top[0] = shared_dynamic_address;
  check_size(s, kernel);
  kernel->gds_bytes = (uint32_t)memory->top[1];
  kernel->uses_dynamic_lds = memory->dynamic_align != 0;
  vec_each(node, memory->reached) (*node)->lds_bytes = MAX((*node)->lds_bytes, (uint32_t)memory->top[0]);
  replace_addresses(s, kernel, true, memory->top[0]);
}

void abi_lay_out_lds(abi_graph *g) {
  uint32_t count = g->module->symbols.count;
  lds s = {.g = g,
           .variables = arena_new(g->scratch, variable, count),
           .kernels = arena_new(g->scratch, kernel_memory, count)};
  abi_node_vec kernels = {0};
  abi_each_node(node, g) {
    if (node->is_entry && abi_has_body(node)) vec_push(g->scratch, kernels, node);
  }
  note_held_variables(&s);
  abi_each_node(node, g) {
    g->m->job->function = node->local_addresses.count ? node->f->name : NULL;
    vec_each(address, node->local_addresses) note_variable(&s, (*address)->imm, !node->is_entry);
  }
  g->m->job->function = NULL;
  vec_each(kernel, kernels) reach(&s, *kernel);
  place_shared(&s);
  vec_each(holder, g->holders) fill_holder(&s, *holder);
  uint64_t dynamic_address = 0, dynamic_align = 1;
  vec_each(kernel, kernels) {
    place_own(&s, *kernel);
    const kernel_memory *memory = memory_of(&s, *kernel);
    if (!memory->shares_dynamic) continue;
    dynamic_align = MAX(dynamic_align, memory->dynamic_align);
    dynamic_address = align_up(MAX(dynamic_address, memory->top[0]), dynamic_align);
  }
  vec_each(kernel, kernels) finish_kernel(&s, *kernel, dynamic_address);
  abi_each_node(node, g) {
    if (node->is_entry) continue;
    replace_addresses(&s, node, false, 0);
    replace_addresses(&s, node, true, dynamic_address);
  }
}
