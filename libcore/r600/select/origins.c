/* Constant memory is three buffers: the kernel's arguments, the object's variables, and what the host
 * passes. An address does not say which it is in, so it is traced to where it came from. */
#include "r600/select/selector.h"
#include "r600/trace.h"

enum {
  FROM_ARGUMENTS = 1 << 0,
  FROM_OBJECT = 1 << 1,
  FROM_ELSEWHERE = 1 << 2, /* only together with one of those */
  FROM_STORAGE = 1 << 3,   /* loaded from where the address of a variable may be */
};

typedef struct tracer {
  const ir_function *g;
  uint8_t *origins;
  bool variables_hold_addresses, stores_addresses;
  bool is_settled; /* what has no origin by now comes from elsewhere */
} tracer;

static unsigned of_sources(const tracer *t, const ir_inst *inst) {
  bool has_other;
  unsigned all = r600_carried(t->g, t->origins, inst, &has_other);
  return all & (FROM_ARGUMENTS | FROM_OBJECT) && has_other && t->is_settled ? all | FROM_ELSEWHERE : all;
}

static unsigned origin_of(const void *context, const ir_inst *inst, const ir_operand *def) {
  const tracer *t = context;
  switch (inst->op) {
  case IR_PARAMS: return def->reg == ABI_CONSTANT_BUFFER_REGISTER ? FROM_ARGUMENTS : 0;
  case IR_SYMBOL: return FROM_OBJECT;

  case IR_SUB: return t->origins[ir_src(inst, 1)] & ~FROM_STORAGE ? 0 : t->origins[ir_src(inst, 0)];

  case IR_LOAD:
    if (inst->memory.space == IR_SPACE_PRIVATE || inst->memory.space == IR_SPACE_LOCAL)
      return t->stores_addresses ? FROM_STORAGE : 0;
    return t->variables_hold_addresses && t->origins[ir_src(inst, 0)] & ~FROM_ARGUMENTS ? FROM_STORAGE : 0;
  default: return of_sources(t, inst);
  }
}

static bool has_traced_choice(const tracer *t) {
  for (ir_value v = 1; v < t->g->values.count; v++) {
    if (t->origins[v] && r600_is_choice(ir_def_of(t->g, v))) return true;
  }
  return false;
}

uint8_t *r600_trace_origins(const ir_function *g) {
  tracer t = {.g = g, .origins = arena_new(ir_scratch(g), uint8_t, g->values.count)};
  bool has_variables = false;
  vec_each(symbol, g->module->symbols) {
    has_variables |= !symbol->function;
    t.variables_hold_addresses |= symbol->references.count != 0;
  }
  r600_trace(g, t.origins, origin_of, &t);
  t.stores_addresses = has_variables && r600_stores_any(g, t.origins, FROM_OBJECT | FROM_STORAGE);
  if (t.stores_addresses) r600_trace(g, t.origins, origin_of, &t);
  t.is_settled = true;
  if (has_traced_choice(&t)) r600_trace(g, t.origins, origin_of, &t);
  return t.origins;
}

/* A variable's initial value can hold no other addresses than those of variables. */
static bool is_straight_from_a_variable(const selector *s) {
  const ir_inst *load = ir_def_if(s->g, ir_src(s->inst, 0), IR_LOAD);
  return load && (s->origins[ir_src(load, 0)] & FROM_OBJECT);
}

unsigned r600_buffer_of(const selector *s) {
  unsigned origins = s->origins[ir_src(s->inst, 0)];
  ir_memory memory = s->inst->memory;
  if (memory.space == R600_SPACE_ARGUMENTS) return R600_BUFFER_ARGUMENTS;
  if (origins == FROM_STORAGE && !memory.root &&
      (memory.space == IR_SPACE_CONSTANT || is_straight_from_a_variable(s)))
    return R600_BUFFER_OBJECT;
  switch (origins & ~FROM_STORAGE) {
  case 0: return R600_BUFFER_GLOBAL;
  case FROM_ARGUMENTS: return R600_BUFFER_ARGUMENTS;
  case FROM_OBJECT: return R600_BUFFER_OBJECT;
  default: r600_refuse(s, "an address that may be in either of two constant buffers");
  }
}
