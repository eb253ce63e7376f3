/* Cleans up the exec-mask code once allocation has shown which blocks stayed empty: drops skips over a
 * few instructions, removes scalar code that nothing reads, and folds what is left into the idioms. */
#include "gcn/machine.h"
#include "gcn/passes.h"

enum { OPTION_SKIP_LENGTH, LOOK_BACK = 8 };

/* A bit for each scalar register. scc has the bit of null. */
__extension__ typedef unsigned __int128 scalar_set __attribute__((aligned(8)));

/* An instruction that may be removed or folded, or the joint effect of a run of others. */
typedef struct step {
  scalar_set read, written;
  ir_inst *inst; /* null for a run */
  bool is_removable;
} step;

typedef struct block_steps {
  scalar_set live_in;
  step *first, *end; /* the last instruction first */
  bool is_stale;
} block_steps;

typedef struct tidying {
  ir_function *f;
  block_steps *blocks;
  scalar_set allocated; /* writes to any other register always stay */
  scalar_set exec;
} tidying;

static const scalar_set SCC = (scalar_set)1 << REG_NULL;

static scalar_set registers_of(const ir_operand *operand) {
  if (operand->reg == REG_SCC) return SCC;
  return operand->reg <= REG_EXEC + 1 ? (scalar_set)low_bits(operand->dwords) << operand->reg : 0;
}

static scalar_set written_by(const tidying *t, const ir_inst *inst) {
  uint32_t traits = gcn_traits(inst);
  scalar_set set = (traits & ISA_WRITES_SCC ? SCC : 0) | (traits & ISA_WRITES_EXEC ? t->exec : 0);
  ir_each_def(def, inst) set |= registers_of(def);
  return set;
}

static bool pseudo_reads_exec(const ir_function *f, const ir_inst *inst) {
  if (inst->op == IR_SPILL || inst->op == IR_RELOAD) return inst->operands[0].reg >= REG_VGPR0;
  return inst->op == IR_CALL || inst->op == IR_FENCE || inst->op == IR_INTRINSIC ||
         inst->op == IR_ENTER_LANES ||
         (inst->op == IR_RETURN && (inst->call || f->layout->exit != ABI_EXIT_END));
}

static scalar_set read_by(const tidying *t, const ir_inst *inst) {
  uint32_t traits = gcn_traits(inst);
  scalar_set set = traits & ISA_READS_SCC ? SCC : 0;
  if (gcn_is_machine(inst) ? traits & ISA_READS_EXEC : pseudo_reads_exec(t->f, inst)) set |= t->exec;
  ir_each_src(src, inst) set |= registers_of(src);
  return set;
}

static bool writes_only_allocated(const tidying *t, const ir_inst *inst) {
  ir_each_def(def, inst) {
    if (!registers_of(def) || (registers_of(def) & ~t->allocated)) return false;
  }
  return !(gcn_traits(inst) & (ISA_SIDE_EFFECT | ISA_JUMP | ISA_WRITES_MODE | ISA_WRITES_M0));
}

static bool is_harmless_without_lanes(const tidying *t, const ir_inst *inst) {
  if (gcn_is_salu(inst)) return writes_only_allocated(t, inst);
  return gcn_is_valu(inst) && !(gcn_traits(inst) & (ISA_CROSS_LANE | ISA_SIDE_EFFECT));
}

static bool skips_little(const tidying *t, const ir_block *gate, int32_t most) {
  const ir_block *target = gate->linear.succs[1]->linear.succs[0];
  for (const ir_block *block = gate->linear.succs[0]; block != target; block = block->linear.succs[0]) {
    if (block->linear.succ_count != 1 || block->linear.succs[0]->index <= block->index ||
        block->index > target->index)
      return false;
    for (const ir_inst *inst = block->first; inst != block->last; inst = inst->next) {
      most -= gcn_traits(inst) & ISA_TRANSCENDENTAL ? 4 : 1;
      if (most < 0 || !is_harmless_without_lanes(t, inst)) return false;
    }
  }
  return true;
}

static void remove_linear_edge(ir_block *from, unsigned succ) {
  ir_block_vec *preds = &from->linear.succs[succ]->linear.preds;
  unsigned index = ir_pred_index(from->linear.succs[succ], IR_LINEAR, from);
  preds->at[index] = preds->at[preds->count - 1];
  preds->count--;
  from->linear.succ_count--;
}

static void drop_short_skips(const tidying *t, int32_t most) {
  ir_each_block_reverse(gate, t->f) {
    if (gate->last->op != IR_BRANCH || ir_srcs(gate->last)->reg != REG_EXEC || !skips_little(t, gate, most))
      continue;
    ir_block *skip = gate->linear.succs[1];
    remove_linear_edge(gate, 1);
    remove_linear_edge(skip, 0);
    while (skip->first != skip->last) ir_unlink(skip->first);
    skip->last->op = IR_UNREACHABLE;
    gate->last->op = IR_JUMP;
    gate->last->src_count = 0;
  }
}

/* The instruction that always runs just before, jumps aside, or null. */
static ir_inst *previous(const ir_inst *inst) {
  while (!inst->prev) {
    const ir_block_vec *preds = &inst->block->linear.preds;
    if (preds->count != 1 || preds->at[0]->linear.succ_count != 1) return NULL;
    inst = preds->at[0]->last;
  }
  return inst->prev;
}

static bool can_look_past(const tidying *t, const ir_inst *inst) {
  return inst && (gcn_is_machine(inst) || inst->op == IR_JUMP) && !(written_by(t, inst) & t->exec);
}

/* The nearest copy of exec, if exec is the same since. Adds up what those between write and read. */
static const ir_inst *nearby_copy_of_exec(const tidying *t, const ir_inst *inst, scalar_set *written,
                                          scalar_set *read) {
  const ir_inst *earlier = previous(inst);
  for (unsigned i = 0; can_look_past(t, earlier) && i < LOOK_BACK; i++, earlier = previous(earlier)) {
    if (gcn_is(earlier, GCN_MASK_OP(t->f, S_MOV)) && ir_srcs(earlier)->reg == REG_EXEC) return earlier;
    *written |= written_by(t, earlier);
    *read |= read_by(t, earlier);
  }
  return NULL;
}

/* saved = exec; exec = saved & condition. The copy is dead afterwards, unless something else read it. */
static void fold_saved_exec(const tidying *t, ir_inst *inst, scalar_set live) {
  ir_function *f = t->f;
  scalar_set written = 0;
  scalar_set read = registers_of(&ir_srcs(inst)[1]);
  const ir_inst *copy = nearby_copy_of_exec(t, inst, &written, &read);
  if (!copy) return;
  ir_operand saved = ir_defs(copy)[0];
  if ((written & registers_of(&saved)) || (ir_srcs(inst)->reg != saved.reg && ir_srcs(inst)->reg != REG_EXEC))
    return;
  ir_srcs(inst)[0] = gcn_exec(f);
  isa_op fused = gcn_is(inst, GCN_MASK_OP(f, S_AND)) ? GCN_MASK_OP(f, S_AND_SAVEEXEC)
                                                     : GCN_MASK_OP(f, S_AND_NOT0_SAVEEXEC);
  if (!(live & registers_of(&saved)) || (read & registers_of(&saved)) || !isa_has(gcn_of(f)->chip, fused))
    return;
  gcn_set_op(inst, fused);
  ir_defs(inst)[0] = saved;
  ir_srcs(inst)[0] = ir_srcs(inst)[1];
  inst->src_count = 1;
}

/* Whether a comparison has just written vcc, and so left its inactive lanes clear. */
static bool vcc_is_fresh(const tidying *t, const ir_inst *reader) {
  const ir_inst *earlier = previous(reader);
  for (unsigned i = 0; can_look_past(t, earlier) && i < LOOK_BACK; i++, earlier = previous(earlier)) {
    if (written_by(t, earlier) >> REG_VCC & 3)
      return gcn_info(earlier)->format == ISA_VOPC && ir_defs(earlier)->reg == REG_VCC;
  }
  return false;
}

/* Then a branch on vcc needs no s_and with exec. */
static void branch_on_vcc(const tidying *t, ir_inst *branch, scalar_set live) {
  const ir_inst *test = branch->prev;
  if (ir_srcs(branch)->reg != REG_SCC || !gcn_is(test, GCN_MASK_OP(t->f, S_AND)) ||
      (written_by(t, test) & live))
    return;
  if (ir_srcs(test)[0].reg == REG_VCC && ir_srcs(test)[1].reg == REG_EXEC && vcc_is_fresh(t, test))
    ir_srcs(branch)[0] = ir_srcs(test)[0];
}

/* False if it has certainly not changed. */
static bool fold(const tidying *t, ir_inst *inst, scalar_set live) {
  if (inst->op == IR_BRANCH) branch_on_vcc(t, inst, live);
  bool narrows = gcn_is(inst, GCN_MASK_OP(t->f, S_AND)) || gcn_is(inst, GCN_MASK_OP(t->f, S_AND_NOT1));
  if (narrows && ir_defs(inst)->reg == REG_EXEC) fold_saved_exec(t, inst, live);
  return narrows || inst->op == IR_BRANCH;
}

static step step_of(const tidying *t, ir_inst *inst) {
  bool is_removable = (gcn_is_salu(inst) || inst->op == IR_RELOAD) && writes_only_allocated(t, inst);
  return (step){read_by(t, inst), written_by(t, inst), is_removable || inst->op == IR_BRANCH ? inst : NULL,
                is_removable};
}

static bool writes_one_vector(const ir_inst *inst) {
  enum { IMPLIED = ISA_READS_SCC | ISA_WRITES_SCC | ISA_READS_EXEC | ISA_WRITES_EXEC };
  return inst && (gcn_traits(inst) & IMPLIED) == ISA_READS_EXEC && inst->def_count == 1 &&
         ir_defs(inst)->reg >= REG_VGPR0;
}

/* The step that ends with `*inst`, which moves in front of it. Vector code only adds to what is read. */
static step take_step(const tidying *t, ir_inst **inst) {
  ir_inst *last = *inst;
  *inst = last->prev;
  if (!writes_one_vector(last)) return step_of(t, last);
  scalar_set read = t->exec;
  for (; writes_one_vector(last); last = last->prev) {
    ir_each_src(src, last) {
      if (src->reg < REG_VGPR0) read |= registers_of(src);
    }
  }
  *inst = last;
  return (step){.read = read};
}

static void find_steps(const tidying *t, const ir_block *block) {
  vec(step) steps = {0};
  for (ir_inst *inst = block->last->op == IR_JUMP ? block->last->prev : block->last; inst;) {
    step s = take_step(t, &inst);
    if (s.inst || !steps.count || vec_last(steps).inst) {
      vec_push(ir_scratch(t->f), steps, s);
      continue;
    }
    step *run = &vec_last(steps);
    run->read = (run->read & ~s.written) | s.read;
    run->written |= s.written;
  }
  t->blocks[block->index] =
      (block_steps){.first = steps.at, .end = steps.count ? steps.at + steps.count : NULL, .is_stale = true};
}

typedef enum visit { ANALYSE, REMOVE, FOLD } visit;

/* What a dead instruction reads does not count, so a mask that only feeds itself is dead too. */
static bool visit_block(const tidying *t, const ir_block *block, visit what) {
  block_steps *own = &t->blocks[block->index];
  scalar_set live = 0;
  for (unsigned i = 0; i < block->linear.succ_count; i++)
    live |= t->blocks[block->linear.succs[i]->index].live_in;
  for (step *s = own->first; s != own->end; s++) {
    if (s->is_removable && !(s->written & live)) {
      if (what == ANALYSE) continue;
      ir_unlink(s->inst);
      *s = (step){0};
    } else if (what == FOLD && s->inst && fold(t, s->inst, live)) {
      *s = step_of(t, s->inst);
    }
    live = (live & ~s->written) | s->read;
  }
  bool changed = own->live_in != live;
  own->live_in = live;
  return changed;
}

static void analyse(const tidying *t) {
  ir_block_vec stale = {0};
  ir_each_block(block, t->f) {
    find_steps(t, block);
    vec_push(ir_scratch(t->f), stale, block);
  }
  while (stale.count) {
    const ir_block *block = vec_pop(stale);
    job_poll(ir_job(t->f));
    t->blocks[block->index].is_stale = false;
    if (!visit_block(t, block, ANALYSE)) continue;
    vec_each(pred, block->linear.preds) {
      if (!t->blocks[(*pred)->index].is_stale) vec_push(ir_scratch(t->f), stale, *pred);
      t->blocks[(*pred)->index].is_stale = true;
    }
  }
}

static void run(compilation *c, ir_function *f, const int32_t *options) {
  (void)c;
  if (f->blocks.count == 1) return;
  tidying t = {.f = f, .exec = (scalar_set)low_bits(gcn_mask_dwords(f)) << REG_EXEC};
  const uint64_t *allocatable = gcn_of(f)->allocatable.words;
  t.allocated = allocatable[0] | (scalar_set)allocatable[1] << 64 | t.exec;
  t.blocks = arena_array(ir_scratch(f), block_steps, f->blocks.count);
  drop_short_skips(&t, options[OPTION_SKIP_LENGTH]);
  analyse(&t);
  ir_each_block_reverse(block, f) visit_block(&t, block, REMOVE);
  ir_each_block_reverse(block, f) visit_block(&t, block, FOLD);
}

static const pass_option options[] = {
    {"skip_length", "the most instructions that run with no lanes rather than being skipped", PASS_INTEGER, 8,
     0, 256, NULL},
};

const pass gcn_tidy_pass = {
    .name = "tidy-masks",
    .description = "drop short skips and unused mask code, and fold the exec idioms",
    .needs = IR_HAS_REGISTERS,
    .refuses = IR_HAS_FRAME,
    .options = options,
    .option_count = COUNT_OF(options),
    .run_on_function = run,
};
