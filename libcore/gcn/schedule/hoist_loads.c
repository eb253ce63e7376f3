/* Hides latency. Each load climbs its block, taking along the few instructions that compute its address,
 * until it meets the load before it, something that it must follow, or the pressure limit.
 *
 * Climbing is done by moving each passed instruction to just behind the load. The pressure there is then
 * the only one that changes, so it is the only one to check. */
#include "gcn/schedule/schedule.h"
#include "opt/alias.h"

enum { MOST_TAKEN_ALONG = 12 };

typedef struct pressure {
  int of[GCN_BANKS];
} pressure;

/* A value's stamp is `reads` if the climbers read it, and `reads + 1` if they are also its last reader. */
typedef struct climb {
  scheduler *s;
  ir_inst *first, *load;
  uint32_t reads, source_count;
  pressure after; /* just behind the load */
} climb;

static inline bool is_first_reading(const ir_inst *inst, const ir_operand *src) {
  for (const ir_operand *other = ir_srcs(inst); other != src; other++) {
    if (other->value == src->value) return false;
  }
  return true;
}

static inline void add_effect(const ir_function *f, pressure *p, const ir_inst *inst, int sign) {
  ir_each_def(def, inst) p->of[def->bank] += def->flags & IR_KILL ? 0 : sign;
  ir_each_src(src, inst) {
    if ((src->flags & IR_KILL) && gcn_is_variable(f, src) && is_first_reading(inst, src))
      p->of[src->bank] -= sign;
  }
}

static void take_along(climb *c, const ir_inst *inst) {
  c->source_count += inst->src_count;
  c->s->climbing = MAX(c->s->climbing, c->source_count);
  ir_each_src(src, inst) {
    uint32_t *stamp = &c->s->stamps[src->value];
    *stamp = MAX(*stamp, c->reads + ((src->flags & IR_KILL) && gcn_is_variable(c->s->f, src)));
  }
}

static bool is_needed(const climb *c, const ir_inst *head) {
  for (const ir_inst *inst = head; inst != c->first; inst = inst->next) {
    ir_each_def(def, inst) {
      if (c->s->stamps[def->value] >= c->reads) return true;
    }
  }
  return false;
}

static unsigned counter_class(const ir_inst *inst) {
  unsigned format = gcn_info(inst)->format;
  return format == ISA_SMEM || format == ISA_DS ? format : ISA_GLOBAL;
}

/* Loads of one kind return in order, and are used in order. */
static bool must_follow(const climb *c, const ir_inst *inst) {
  uint32_t traits = gcn_traits(inst);
  ir_memory read = c->load->memory;
  bool may_change = !(read.flags & IR_INVARIANT) && !opt_is_constant_space(read.space);
  if (traits & ISA_STORES) return may_change && opt_objects_overlap(inst->memory, read);
  return (traits & ISA_LOADS) && counter_class(inst) == counter_class(c->load);
}

static void set_kills(const ir_inst *inst, ir_value v, bool kill) {
  ir_each_src(src, inst) {
    if (src->value == v) src->flags = (uint8_t)(kill ? src->flags | IR_KILL : src->flags & ~IR_KILL);
  }
}

/* The pressure behind the load if the bundle at `head` moves there. */
static pressure pressure_past(const climb *c, const ir_inst *head) {
  pressure p = c->after;
  for (const ir_inst *inst = head; inst != c->first; inst = inst->next) {
    add_effect(c->s->f, &p, inst, -1);
    ir_each_src(src, inst)
      p.of[src->bank] += c->s->stamps[src->value] == c->reads + 1 && is_first_reading(inst, src);
  }
  return p;
}

static void move_behind_load(climb *c, ir_inst *inst) {
  ir_each_src(src, inst) {
    if (c->s->stamps[src->value] != c->reads + 1) continue;
    c->s->stamps[src->value] = c->reads;
    for (const ir_inst *climber = c->first; climber != c->load->next; climber = climber->next)
      set_kills(climber, src->value, false);
    set_kills(inst, src->value, true);
  }
  ir_unlink(inst);
  ir_insert(c->load->block, c->load->next, inst);
}

static bool pass_bundle(climb *c, const ir_inst *head) {
  pressure p = pressure_past(c, head);
  for (ir_bank bank = IR_BANK_SCALAR; bank <= IR_BANK_VECTOR; bank++) {
    if (p.of[bank] > c->s->limit[bank]) return false;
  }
  for (const ir_inst *before = head->prev; c->first->prev != before;) move_behind_load(c, c->first->prev);
  c->after = p;
  for (ir_bank bank = IR_BANK_SCALAR; bank <= IR_BANK_VECTOR; bank++)
    c->s->live->pressure[bank] = MAX(c->s->live->pressure[bank], (uint32_t)p.of[bank]);
  return true;
}

static void hoist(scheduler *s, ir_inst *load, pressure after) {
  climb c = {.s = s, .first = load, .load = load, .reads = s->stamp += 2, .after = after};
  take_along(&c, load);
  unsigned taken = 0;
  for (unsigned step = 0; step < s->window && c.first->prev; step++) {
    const ir_inst *tail = c.first->prev;
    ir_inst *head = bundle_head(c.first->prev);
    if (is_barrier(tail) || is_barrier(head) || must_follow(&c, tail)) return;
    if (!is_needed(&c, head)) {
      if (!pass_bundle(&c, head)) return;
      continue;
    }
    if ((gcn_traits(tail) & ISA_LOADS) || ++taken > MOST_TAKEN_ALONG) return;
    for (; c.first != head; c.first = c.first->prev) take_along(&c, c.first->prev);
  }
}

void hoist_loads(scheduler *s, ir_block *block) {
  const block_liveness *live = &s->live->blocks[block->index];
  pressure now = {{0, (int)live->in[IR_BANK_SCALAR].count, (int)live->in[IR_BANK_VECTOR].count}};
  const ir_inst *uncounted = block->first;
  ir_each_inst(inst, block) {
    if ((gcn_traits(inst) & (ISA_LOADS | ISA_STORES)) != ISA_LOADS || is_barrier(inst)) continue;
    for (; uncounted != inst->next; uncounted = uncounted->next) add_effect(s->f, &now, uncounted, 1);
    hoist(s, inst, now);
  }
}
