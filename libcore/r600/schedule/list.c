/* List scheduling of one block. The block's own order is the priority, and the oldest instruction that is
 * left can always go. Younger ones fill its group or its clause if they are near, and if the registers that
 * they take will not be missed. Arithmetic goes first, so that fetches gather into few clauses. */
#include "r600/schedule/scheduler.h"

enum { CHUNK = 32, MAX_ATTEMPTS = 16, PRESSURE_SLACK = 6 };

typedef enum unit { UNIT_ALU, UNIT_FETCH, UNIT_CONTROL, UNIT_COUNT } unit;
typedef enum memory_class { CLASS_GLOBAL, CLASS_LOCAL, CLASS_PRIVATE, CLASS_COUNT } memory_class;

/* Nodes and edges count from 1. */
typedef struct node {
  const ir_inst *inst;
  uint32_t waiting; /* for this many others */
  uint32_t first_edge;
  uint32_t earlier_read; /* of its class, since the last write */
  bool is_done;
} node;

typedef struct edge {
  uint32_t to, next;
} edge;

typedef struct list {
  scheduler *k;
  vec(node) nodes;
  vec(edge) edges;
  uint64_t *ready[UNIT_COUNT];
  uint32_t *peaks; /* of the pressure, by chunk of nodes */
  uint32_t oldest, left, window;
  uint32_t last_write[CLASS_COUNT], last_read[CLASS_COUNT];
  uint32_t half_issued;
} list;

static unit unit_of(const ir_inst *inst) {
  if (inst->op >= R600_FIRST_ALU_OP || inst->op < R600_P_FETCH) return UNIT_ALU;
  return inst->op < R600_P_SCRATCH_IMPORT ? UNIT_FETCH : UNIT_CONTROL;
}

static void depend(list *l, uint32_t to, uint32_t from) {
  if (!from) return;
  vec_push(ir_scratch(l->k->f), l->edges, (edge){to, l->nodes.at[from].first_edge});
  l->nodes.at[from].first_edge = l->edges.count;
  l->nodes.at[to].waiting++;
}

static void order_access(list *l, uint32_t n, memory_class class, bool writes) {
  depend(l, n, l->last_write[class]);
  if (!writes) {
    l->nodes.at[n].earlier_read = l->last_read[class];
    l->last_read[class] = n;
    return;
  }
  for (uint32_t read = l->last_read[class]; read; read = l->nodes.at[read].earlier_read) depend(l, n, read);
  l->last_read[class] = 0;
  l->last_write[class] = n;
}

static void add_node(list *l, const ir_inst *inst) {
  scheduler *k = l->k;
  uint32_t n = l->nodes.count;
  vec_push(ir_scratch(k->f), l->nodes, (node){.inst = inst});
  ir_each_src(src, inst) {
    if (!r600_is_register(k->f, src->value)) continue;
    k->values[src->value].uses_left++;
    if (k->values[src->value].reg == REG_NONE) depend(l, n, k->values[src->value].node);
  }
  ir_each_def(def, inst) k->values[def->value].node = n;
  bool writes = inst->flags & IR_MUST_STAY;
  if (inst->memory.ordering > IR_RELAXED) {
    order_access(l, n, CLASS_GLOBAL, true);
    order_access(l, n, CLASS_LOCAL, true);
  } else if (inst->memory.space == IR_SPACE_GLOBAL) {
    order_access(l, n, CLASS_GLOBAL, writes);
  } else if (inst->memory.space == IR_SPACE_LOCAL || inst->memory.space == IR_SPACE_PRIVATE) {
    order_access(l, n, inst->memory.space == IR_SPACE_LOCAL ? CLASS_LOCAL : CLASS_PRIVATE, writes);
  }
}

static void build(list *l, const ir_block *block) {
  arena *scratch = ir_scratch(l->k->f);
  vec_push(scratch, l->nodes, (node){.is_done = true});
  ir_each_inst(inst, block) {
    if (r600_is_issued(inst)) add_node(l, inst);
  }
  l->left = l->nodes.count - 1;
  l->peaks = arena_new(scratch, uint32_t, l->nodes.count / CHUNK + 1);
  for (unit u = 0; u < UNIT_COUNT; u++)
    l->ready[u] = arena_new(scratch, uint64_t, BITSET_WORDS(l->nodes.count));
  for (uint32_t n = 1; n < l->nodes.count; n++) {
    const node *each = &l->nodes.at[n];
    l->peaks[n / CHUNK] = MAX(l->peaks[n / CHUNK], each->inst->mark);
    if (!each->waiting) bitset_add(l->ready[unit_of(each->inst)], n);
  }
}

/* The first ready node from `from` on that is within the window, or 0. */
static uint32_t next_ready(const list *l, unit u, uint32_t from) {
  uint32_t end = MIN(l->oldest + l->window, l->nodes.count);
  for (uint32_t at = from; at < end; at = (at | 63) + 1) {
    uint64_t word = l->ready[u][at / 64] >> at % 64;
    if (word) return at + trailing_zeros(word) < end ? at + trailing_zeros(word) : 0;
  }
  return 0;
}

static void mark_done(list *l, uint32_t n) {
  bitset_remove(l->ready[unit_of(l->nodes.at[n].inst)], n);
  l->nodes.at[n].is_done = true;
  l->left--;
}

static void release_users(list *l, uint32_t n) {
  for (uint32_t at = l->nodes.at[n].first_edge; at; at = l->edges.at[at - 1].next) {
    uint32_t to = l->edges.at[at - 1].to;
    if (!--l->nodes.at[to].waiting) bitset_add(l->ready[unit_of(l->nodes.at[to].inst)], to);
  }
}

static int growth_of(const scheduler *k, const ir_inst *inst) {
  int growth = 0;
  ir_each_def(def, inst) {
    const r600_quad *quad = k->values[def->value].quad;
    growth += !quad ? 1 : quad->is_placed || def != ir_defs(inst) ? 0 : (int)count_ones(quad->channels);
  }
  ir_each_src(src, inst) growth -= k->values[src->value].uses_left == 1;
  return growth;
}

/* How many GPRs the node may see in use if it goes now; 0 if it must wait. */
static unsigned allowance(const list *l, uint32_t n) {
  const scheduler *k = l->k;
  if (n == l->oldest) return R600_USABLE_GPRS;
  unsigned gprs = MAX(k->gprs, k->gprs_wanted);
  int growth = growth_of(k, l->nodes.at[n].inst);
  if (growth <= 0) return gprs;
  uint32_t peak = 0;
  for (uint32_t chunk = l->oldest / CHUNK; chunk <= n / CHUNK; chunk++) peak = MAX(peak, l->peaks[chunk]);
  unsigned coming = peak - l->nodes.at[l->oldest].inst->mark;
  unsigned room = R600_CHANNELS * gprs - r600_of(k->f)->frame_gprs;
  return k->registers.taken + (unsigned)growth + coming + PRESSURE_SLACK <= room ? gprs : 0;
}

static uint32_t alu_flags(const ir_inst *inst) { return inst->op >= R600_FIRST_ALU_OP ? inst->imm : 0; }

/* The predicate of the block's branch goes last. Kills and barriers have a group to themselves. */
static bool may_join(const list *l, const ir_inst *inst, unsigned issued) {
  if (alu_flags(inst) & R600_SETS_MASK) return l->left == 1 && !l->half_issued;
  return !(alu_flags(inst) & R600_ENDS_CLAUSE) || !issued;
}

static bool form_group(list *l) {
  scheduler *k = l->k;
  uint32_t issued[R600_MAX_SLOTS], n = next_ready(l, UNIT_ALU, l->oldest);
  unsigned count = 0;
  bool ends_clause = false;
  if (!n && !l->half_issued) return false;
  r600_begin_group(&k->out, l->half_issued != 0);
  if (l->half_issued) r600_finish_alu(k, l->nodes.at[issued[count++] = l->half_issued].inst);
  if (k->is_out_of_registers) return true;
  l->half_issued = 0;
  for (unsigned attempts = 0; n && attempts < MAX_ATTEMPTS && !ends_clause && r600_free_slots(&k->out);
       n = next_ready(l, UNIT_ALU, n + 1), attempts++) {
    const ir_inst *inst = l->nodes.at[n].inst;
    unsigned gprs = may_join(l, inst, count + l->half_issued) ? allowance(l, n) : 0;
    r600_issue outcome = gprs ? r600_issue_alu(k, inst, gprs) : R600_REFUSED;
    if (!outcome && n == l->oldest && !count) {
      /* The clause has locked other constants. */
      r600_end_clause(&k->out);
      r600_begin_group(&k->out, false);
      outcome = r600_issue_alu(k, inst, gprs);
    }
    if (!outcome) continue;
    mark_done(l, n);
    *(outcome == R600_HALF_ISSUED ? &l->half_issued : &issued[count++]) = n;
    ends_clause = alu_flags(inst) & R600_ENDS_CLAUSE;
  }
  if (!count && !l->half_issued) return false;
  r600_end_group(&k->out);
  if (ends_clause) r600_end_clause(&k->out);
  while (count) release_users(l, issued[--count]);
  return true;
}

static bool form_fetch_clause(list *l) {
  uint32_t issued[R600_MAX_FETCHES];
  unsigned count = 0;
  for (uint32_t n = l->oldest; count < l->k->policy.fetch_clause && (n = next_ready(l, UNIT_FETCH, n)); n++) {
    unsigned gprs = allowance(l, n);
    if (!gprs || !r600_issue_fetch(l->k, l->nodes.at[n].inst, gprs)) continue;
    mark_done(l, n);
    issued[count++] = n;
  }
  if (count) r600_end_clause(&l->k->out);
  for (unsigned i = 0; i < count; i++) release_users(l, issued[i]);
  return count;
}

static bool issue_control(list *l) {
  uint32_t left = l->left;
  for (uint32_t n = l->oldest; (n = next_ready(l, UNIT_CONTROL, n)); n++) {
    const ir_inst *inst = l->nodes.at[n].inst;
    if (!r600_issue_control(l->k, inst, inst->def_count ? allowance(l, n) : 0)) continue;
    mark_done(l, n);
    release_users(l, n);
  }
  return l->left != left;
}

void r600_schedule_block(scheduler *k, const ir_block *block) {
  list l = {.k = k, .window = k->policy.window};
  const r600_live *live = &k->live[block->index];
  r600_enter_block(k, block);
  if (k->is_out_of_registers) return;
  vec_each(v, live->out) k->values[*v].uses_left++;
  build(&l, block);
  while ((l.left || l.half_issued) && !k->is_out_of_registers) {
    while (l.left && l.nodes.at[l.oldest].is_done) l.oldest++;
    if (!form_group(&l) && !form_fetch_clause(&l) && !issue_control(&l)) k->is_out_of_registers = true;
  }
  vec_each(v, live->out) k->values[*v].uses_left--;
}
