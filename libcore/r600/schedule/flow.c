/* The control-flow program: the blocks' clauses inside the ifs and loops of r600/nesting.h, with the words of
 * the clauses behind it. */
#include "r600/schedule/clauses.h"

enum {
  EXPORT_TYPES = 3,
  MAX_STACK_ENTRIES = 255,
  STACK_UNIT = 4, /* the elements that a unit of the declared size stands for */
};

typedef struct construct {
  uint32_t end;    /* the index of the block in front of which it closes */
  uint32_t opener; /* the instruction that jumps there */
  uint32_t first_break;
  bool is_loop, else_follows;
} construct;

typedef struct flow {
  r600_writer *w;
  const r600_nest *nests;
  uint32_t *busy; /* how many blocks in front of each have code */
  r600_code out;
  vec(construct) open;
  u32_vec breaks;
  unsigned pushes, loops, deepest;
  uint32_t last_exports[EXPORT_TYPES]; /* plus one */
  bool is_nested[EXPORT_TYPES];        /* that export is in an if or a loop */
} flow;

static uint32_t add(flow *p, r600_cf cf) {
  vec_push(ir_scratch(p->w->f), p->out.clauses, (r600_clause){.cf = cf});
  return p->out.clauses.count - 1;
}

static r600_cf *cf_at(const flow *p, uint32_t at) { return &p->out.clauses.at[at].cf; }
static uint32_t here(const flow *p) { return p->out.clauses.count; }
static bool is_empty(const flow *p, uint32_t block) { return p->busy[block] == p->busy[p->nests[block].end]; }
static unsigned stack_elements(const flow *p) { return p->loops * p->w->chip->stack_entry_size + p->pushes; }

/* On some chips, an ALU clause pushes wrongly near the end of a stack entry, or in nested loops. */
static bool needs_own_push(const flow *p) {
  const chip *c = p->w->chip;
  if (chip_has(c, FEATURE_CF_ALU_BUG)) return stack_elements(p) + 1 >= c->stack_entry_size;
  return chip_has(c, FEATURE_NESTED_LOOP_PUSH_BUG) && p->loops > 1;
}

/* Saves the mask in front of the last clause, which narrows it. */
static void push(flow *p) {
  p->pushes++;
  p->deepest = MAX(p->deepest, stack_elements(p));
  if (!needs_own_push(p)) {
    cf_at(p, here(p) - 1)->op = R600_CF_ALU_PUSH_BEFORE;
    return;
  }
  r600_clause test = vec_pop(p->out.clauses);
  add(p, (r600_cf){.op = R600_CF_PUSH, .address = here(p) + 1});
  vec_push(ir_scratch(p->w->f), p->out.clauses, test);
}

static void pop(flow *p, uint32_t opener) {
  if (cf_at(p, here(p) - 1)->op == R600_CF_ALU)
    cf_at(p, here(p) - 1)->op = R600_CF_ALU_POP_AFTER;
  else
    add(p, (r600_cf){.op = R600_CF_POP, .address = here(p) + 1, .pop_count = 1});
  cf_at(p, opener)->address = here(p);
  cf_at(p, opener)->pop_count = 1;
  p->pushes--;
}

static void open_if(flow *p, r600_op op, uint32_t end) {
  construct opened = {.end = end, .opener = add(p, (r600_cf){.op = op})};
  vec_push(ir_scratch(p->w->f), p->open, opened);
}

static void break_if(flow *p) {
  push(p);
  uint32_t jump = add(p, (r600_cf){.op = R600_CF_JUMP}), leave = add(p, (r600_cf){.op = R600_CF_LOOP_BREAK});
  vec_push(ir_scratch(p->w->f), p->breaks, leave);
  pop(p, jump);
}

static void test_guard(flow *p, r600_op op, uint32_t block) {
  r600_writer *w = p->w;
  r600_input inputs[] = {r600_register_input(r600_last_channel(r600_of(w->f)->guard_gpr)),
                         {.constant = ir_const(w->f, 32, block)}};
  w->code = &p->out;
  r600_end_clause(w);
  r600_begin_group(w, false);
  job_check(
      ir_job(w->f),
      r600_add_to_group(w, 0, (r600_alu){.op = op, .update_exec = true, .update_predicate = true}, inputs));
  r600_end_group(w);
}

static void close_loop(flow *p, construct loop) {
  while (p->breaks.count > loop.first_break) cf_at(p, vec_pop(p->breaks))->address = here(p);
  add(p, (r600_cf){.op = R600_CF_LOOP_END, .address = loop.opener + 1});
  cf_at(p, loop.opener)->address = here(p);
  p->loops--;
  const ir_loop *left = p->w->f->blocks.at[loop.end - 1]->loop;
  if (!p->nests[left->header->index].breaks_again) return;
  test_guard(p, R600_PRED_SETGT_UINT, left->parent->last->index);
  break_if(p);
}

/* An if stays open for its second arm, unless that has no code. */
static void close_constructs(flow *p, uint32_t next) {
  while (p->open.count && vec_last(p->open).end == next) {
    construct closed = vec_pop(p->open);
    if (closed.is_loop) {
      close_loop(p, closed);
    } else if (closed.else_follows) {
      cf_at(p, closed.opener)->address = here(p);
      open_if(p, R600_CF_ELSE, p->nests[next].end);
    } else {
      pop(p, closed.opener);
    }
  }
}

static void open_branch(flow *p, const ir_block *block) {
  unsigned tested = r600_tested_successor(block);
  uint32_t first = block->logical.succs[tested]->index, second = block->logical.succs[!tested]->index;
  push(p);
  open_if(p, is_empty(p, first) ? R600_CF_ELSE : R600_CF_JUMP,
          p->nests[is_empty(p, first) ? second : first].end);
  vec_last(p->open).else_follows = !is_empty(p, first) && !is_empty(p, second);
}

static void add_clause(flow *p, const r600_clause *clause) {
  vec_push(ir_scratch(p->w->f), p->out.clauses, *clause);
  if (clause->cf.op != R600_CF_EXPORT) return;
  p->last_exports[clause->cf.type] = here(p);
  p->is_nested[clause->cf.type] = p->open.count != 0;
}

static void add_block(flow *p, const ir_block *block) {
  const r600_nest *nest = &p->nests[block->index];
  if (nest->entry == R600_ENTER_GUARDED && !is_empty(p, block->index)) {
    test_guard(p, R600_PRED_SETE_INT, block->index);
    push(p);
    open_if(p, R600_CF_JUMP, nest->end);
  }
  if (ir_is_loop_header(block)) {
    construct loop = {.end = block->loop->last->index + 1, .first_break = p->breaks.count, .is_loop = true};
    loop.opener = add(p, (r600_cf){.op = R600_CF_LOOP_START_DX10});
    vec_push(ir_scratch(p->w->f), p->open, loop);
    p->loops++;
  }
  vec_each(clause, p->w->blocks[block->index].clauses) add_clause(p, clause);
  if (nest->breaks)
    break_if(p);
  else if (block->logical.succ_count == 2)
    open_branch(p, block);
  close_constructs(p, block->index + 1);
}

/* A wave must end each type of export exactly once. Where it may skip or repeat the last one, an export of
 * no channel follows. */
static void finish_exports(flow *p) {
  for (unsigned type = 0; type < EXPORT_TYPES; type++) {
    if (!p->last_exports[type]) continue;
    r600_cf *last = cf_at(p, p->last_exports[type] - 1);
    if (p->is_nested[type]) {
      uint32_t copy = add(p, *last);
      last = cf_at(p, copy);
      memset(last->swizzle, R600_SWIZZLE_MASKED, sizeof last->swizzle);
    }
    last->op = R600_CF_EXPORT_DONE;
  }
}

/* A jump never leads to an export or a write, so the last of those can end the program. */
static void end_program(flow *p) {
  if (r600_has(p->w->chip, R600_CF_END)) {
    add(p, (r600_cf){.op = R600_CF_END});
    return;
  }
  if (!here(p) || r600_info_of(cf_at(p, here(p) - 1)->op)->format < R600_FORMAT_EXPORT)
    add(p, (r600_cf){.op = R600_CF_NOP});
  cf_at(p, here(p) - 1)->end_of_program = true;
}

/* Fetch clauses are aligned to 16 bytes and are a multiple of that long, so they go first. */
static void lay_out(const flow *p, r600_program *program) {
  job *j = ir_job(p->w->f);
  uint32_t end = 2 * here(p);
  for (unsigned fetches = 2; fetches--;) {
    vec_each(clause, p->out.clauses) {
      if (!clause->words.count ||
          (r600_info_of(clause->cf.op)->format == R600_FORMAT_FETCH_CLAUSE) != fetches)
        continue;
      end = (uint32_t)align_up(end, fetches ? 4 : 2);
      clause->cf.address = end / 2;
      end += clause->words.count;
    }
  }
  program->words = arena_new(&j->arena, uint32_t, end);
  program->word_count = end;
  vec_each(clause, p->out.clauses) {
    clause->cf.barrier = true;
    r600_encode_cf(j, p->w->chip, &clause->cf, program->words + 2 * (clause - p->out.clauses.at));
    if (clause->words.count)
      memcpy(program->words + 2 * clause->cf.address, clause->words.at, 4ULL * clause->words.count);
    vec_each(relocation, clause->relocations) {
      relocation->offset += 8ULL * clause->cf.address;
      vec_push(&j->arena, program->relocations, *relocation);
    }
  }
}

void r600_write_program(r600_writer *w, r600_program *program) {
  const ir_function *f = w->f;
  flow p = {
      .w = w, .nests = r600_of(f)->nests, .busy = arena_new(ir_scratch(f), uint32_t, f->blocks.count + 1)};
  for (uint32_t i = 0; i < f->blocks.count; i++)
    p.busy[i + 1] = p.busy[i] + (w->blocks[i].clauses.count != 0);
  bool calls_fetch_shader = r600_of(f)->stage == ABI_STAGE_VS;
  if (calls_fetch_shader) add(&p, (r600_cf){.op = R600_CF_CALL_FS});
  ir_each_block(block, f) add_block(&p, block);
  finish_exports(&p);
  end_program(&p);
  program->stack_entries =
      p.deepest ? (unsigned)divide_up(p.deepest + w->chip->stack_reserve, STACK_UNIT) : calls_fetch_shader;
  if (program->stack_entries > MAX_STACK_ENTRIES)
    ir_fail(f, NULL, "the control flow nests too deeply for %s: it needs %u stack entries, and there are %d",
            w->chip->name, program->stack_entries, MAX_STACK_ENTRIES);
  lay_out(&p, program);
}
