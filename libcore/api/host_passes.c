/* Passes that the host writes, and the functions with which they read and change code. */
#include "api/pipelines.h"
#include "ir/cfg.h"
#include "ir/spelling.h"

struct wk_function {
  ir_editor editor;
  wk_context *context;
  u32_vec ids; /* behind the latest answer */
  const char *flag_names[16];
};

typedef struct host_pass {
  pass pass; /* first, so that the running pass leads here */
  wk_host_pass host;
  wk_context *context;
  ir_dialect dialect;
  const ir_machine_rules *rules;
} host_pass;

static void run_host_pass(compilation *c, ir_function *f, const int32_t *options) {
  (void)options;
  const host_pass *p = (const host_pass *)c->running;
  wk_function function = {
      .editor = {f, &p->dialect, p->rules, .read_only = p->host.stage == WK_STAGE_INSPECT},
      .context = p->context,
  };
  ir_edit_begin(&function.editor);
  bool succeeded = p->host.run(p->host.user, &function);
  job_poll_now(c->job);
  if (!succeeded) job_fail(c->job, "the pass '%s' failed", p->pass.name);
  ir_edit_end(&function.editor);
}

static pass pass_for(const wk_host_pass *host) {
  pass p = {.name = host->name, .description = host->description, .run_on_function = run_host_pass};
  switch (host->stage) {
  case WK_STAGE_GENERIC:
    p.needs = IR_HAS_SSA;
    p.refuses = IR_HAS_MACHINE_OPS;
    p.breaks = IR_HAS_LEGAL_OPS | IR_HAS_CANONICAL_CFG | IR_HAS_UNIFORMITY | IR_HAS_SCALAR_OPERANDS;
    break;
  case WK_STAGE_MACHINE:
    p.needs = IR_HAS_SSA | IR_HAS_MACHINE_OPS;
    p.refuses = IR_HAS_EXEC_MASKS | IR_HAS_REGISTERS | IR_HAS_CODE;
    break;
  case WK_STAGE_INSPECT: p.refuses = IR_HAS_CODE; break;
  }
  return p;
}

void api_add_host_passes(api_call *call, back_end *to, const wk_options *options) {
  job *j = &call->job;
  size_t count = to->passes.count;
  builtin_step *steps = arena_array(&j->arena, builtin_step, count + options->host_passes.count);
  memcpy(steps, to->passes.steps, count * sizeof *steps);
  vec_each(host, options->host_passes) {
    for (size_t i = 0; i < count; i++)
      if (!strcmp(steps[i].pass->name, host->name)) job_fail(j, "there is already a pass '%s'", host->name);
    host_pass *p = arena_new(&j->arena, host_pass, 1);
    *p = (host_pass){pass_for(host), *host, call->context, to->dialect, to->machine_rules};
    steps[count++] = (builtin_step){.pass = &p->pass, .from = PIPELINE_ON_REQUEST};
  }
  to->passes = (pass_registry){steps, count};
}

/* The arguments and the answer of any of the calls below. */
typedef struct request {
  wk_function *function;
  uint32_t id, other;
  size_t index;
  unsigned bits;
  uint64_t constant;
  const char *operation;
  wk_ids sources;
  void *answer;
} request;

static void poll_limits(job *j, void *data) {
  (void)data;
  job_poll(j);
}

/* Runs inside the compile's job, so that a refusal leaves the pass running. */
static wk_status serve(void (*body)(job *j, void *data), request *r) {
  job *j = ir_job(r->function->editor.f);
  r->function->ids.count = 0;
  if (job_run(j, poll_limits, NULL) && job_run(j, body, r)) return WK_OK;
  return api_job_error(r->function->context, j->is_stopped ? WK_FAILED : WK_MISUSE, j);
}

wk_function_info wk_ir_function(const wk_function *function) {
  const ir_function *f = function->editor.f;
  return (wk_function_info){f->name, f->is_entry, (f->properties & IR_HAS_MACHINE_OPS) != 0, f->blocks.count};
}

static void describe_block(job *j, void *data) {
  const request *r = data;
  ir_editor *e = &r->function->editor;
  u32_vec *ids = &r->function->ids;
  if (r->id >= e->f->blocks.count) job_fail(j, "there is no block %u", r->id);
  const ir_block *block = e->f->blocks.at[r->id];
  const ir_edges *edges = &block->logical;
  vec_reserve(&j->scratch, *ids, edges->preds.count + 2);
  vec_each(pred, edges->preds) ids->at[ids->count++] = (*pred)->index;
  for (unsigned i = 0; i < edges->succ_count; i++) ids->at[ids->count++] = edges->succs[i]->index;
  *(wk_block_info *)r->answer = (wk_block_info){
      .first = ir_edit_id(e, block->first),
      .last = ir_edit_id(e, block->last),
      .predecessors = {ids->at, edges->preds.count},
      .successors = {ids->at + edges->preds.count, edges->succ_count},
      .loop_depth = ir_loop_depth(block),
  };
}

wk_status wk_ir_block(wk_function *function, uint32_t block, wk_block_info *info) {
  return serve(describe_block, &(request){function, block, .answer = info});
}

static const char *name_in(const ir_names *names, uint32_t index) {
  return names && index < names->count ? names->at[index] : NULL;
}

static wk_names flag_names(wk_function *function, const ir_inst *inst) {
  size_t count = 0;
  for (unsigned bit = 0; bit < ir_words.inst_flags.count; bit++)
    if (inst->flags >> bit & 1) function->flag_names[count++] = ir_words.inst_flags.at[bit];
  return (wk_names){function->flag_names, count};
}

static bool has_modifiers(const ir_inst *inst) {
  bool found = inst->op >= IR_FIRST_MACHINE_OP && inst->imm;
  for (unsigned i = 0; i < (unsigned)inst->def_count + inst->src_count; i++)
    found |= (inst->operands[i].flags & ~(IR_FIXED | IR_TIED | IR_KILL | IR_JOINED)) != 0;
  return found;
}

static void describe_instruction(job *j, void *data) {
  const request *r = data;
  ir_editor *e = &r->function->editor;
  u32_vec *ids = &r->function->ids;
  ir_inst *inst = ir_edit_inst(e, r->id);
  bool is_generic = inst->op < IR_GENERIC_OP_COUNT;
  bool has_numbers = inst->op != IR_CALL && inst->op != IR_INTRINSIC;
  unsigned operand_count = (unsigned)inst->def_count + inst->src_count;
  vec_reserve(&j->scratch, *ids, operand_count + 1);
  for (unsigned i = 0; i < operand_count; i++) ids->at[i] = inst->operands[i].value;
  *(wk_instruction_info *)r->answer = (wk_instruction_info){
      .op = is_generic ? ir_generic_ops[inst->op].name : e->dialect->op_name(e->dialect->context, inst->op),
      .variant = inst->op == IR_INTRINSIC ? inst->name : name_in(ir_imm_names(inst->op), inst->imm),
      .space =
          ir_traits(inst) & (IR_READS | IR_WRITES) ? name_in(&ir_words.spaces, inst->memory.space) : NULL,
      .block = inst->block->index,
      .previous = ir_edit_id(e, inst->prev),
      .next = ir_edit_id(e, inst->next),
      .results = {ids->at, inst->def_count},
      .sources = {ids->at + inst->def_count, inst->src_count},
      .flags = flag_names(r->function, inst),
      .immediate = has_numbers ? inst->imm : 0,
      .offset = has_numbers ? inst->offset : 0,
      .commutes = (ir_traits(inst) & IR_COMMUTES) != 0,
      .has_effect = ir_has_effect(inst),
      .has_modifiers = has_modifiers(inst),
  };
}

wk_status wk_ir_instruction(wk_function *function, uint32_t instruction, wk_instruction_info *info) {
  return serve(describe_instruction, &(request){function, instruction, .answer = info});
}

static void describe_value(job *j, void *data) {
  (void)j;
  const request *r = data;
  ir_editor *e = &r->function->editor;
  ir_value v = ir_edit_value(e, r->id);
  const ir_value_info *info = ir_info(e->f, v);
  *(wk_value_info *)r->answer = (wk_value_info){
      .bits = info->bits,
      .definition = e->f->properties & IR_HAS_SSA ? ir_edit_id(e, ir_def_of(e->f, v)) : 0,
      .uses = info->uses,
      .is_constant = info->kind == IR_CONSTANT,
      .constant = info->kind == IR_CONSTANT ? info->constant : 0,
      .is_divergent = info->divergent && (e->f->properties & IR_HAS_UNIFORMITY),
      .bank = name_in(&ir_words.banks, info->bank),
  };
}

wk_status wk_ir_value(wk_function *function, uint32_t value, wk_value_info *info) {
  return serve(describe_value, &(request){function, value, .answer = info});
}

static void print(job *j, void *data) {
  const request *r = data;
  ir_editor *e = &r->function->editor;
  buffer text = {.arena = &j->scratch};
  if (r->id) {
    ir_print_inst(&text, e->f, ir_edit_inst(e, r->id), e->dialect);
  } else {
    ir_each_block(block, e->f)
      ir_each_inst(inst, block) ir_resolve_sources(e->f, inst);
    ir_print_function(&text, e->f, e->dialect);
  }
  *(wk_bytes *)r->answer = (wk_bytes){text.bytes, text.size};
}

wk_status wk_ir_text(wk_function *function, uint32_t instruction, wk_bytes *text) {
  return serve(print, &(request){function, instruction, .answer = text});
}

static void make_constant(job *j, void *data) {
  (void)j;
  const request *r = data;
  *(uint32_t *)r->answer = ir_edit_constant(&r->function->editor, r->bits, r->constant);
}

wk_status wk_ir_constant(wk_function *function, uint64_t constant, unsigned bits, uint32_t *value) {
  return serve(make_constant, &(request){function, .bits = bits, .constant = constant, .answer = value});
}

static void build(job *j, void *data) {
  (void)j;
  const request *r = data;
  ir_editor *e = &r->function->editor;
  *(uint32_t *)r->answer =
      ir_edit_build(e, ir_edit_inst(e, r->id), r->operation, r->bits, r->sources.count, r->sources.at);
}

wk_status wk_ir_build(wk_function *function, uint32_t before, const char *operation, wk_ids sources,
                      unsigned bits, uint32_t *result) {
  return serve(build, &(request){function, before, .bits = bits, .operation = operation, .sources = sources,
                                 .answer = result});
}

static void replace(job *j, void *data) {
  (void)j;
  const request *r = data;
  ir_editor *e = &r->function->editor;
  ir_edit_replace(e, ir_edit_value(e, r->id), ir_edit_value(e, r->other));
}

wk_status wk_ir_replace(wk_function *function, uint32_t value, uint32_t replacement) {
  return serve(replace, &(request){function, value, .other = replacement});
}

static void set_source(job *j, void *data) {
  (void)j;
  const request *r = data;
  ir_editor *e = &r->function->editor;
  ir_edit_set_source(e, ir_edit_inst(e, r->id), r->index, ir_edit_value(e, r->other));
}

wk_status wk_ir_set_source(wk_function *function, uint32_t instruction, size_t index, uint32_t value) {
  return serve(set_source, &(request){function, instruction, .other = value, .index = index});
}

static void remove_instruction(job *j, void *data) {
  (void)j;
  const request *r = data;
  ir_edit_remove(&r->function->editor, ir_edit_inst(&r->function->editor, r->id));
}

wk_status wk_ir_remove(wk_function *function, uint32_t instruction) {
  return serve(remove_instruction, &(request){function, .id = instruction});
}

static void verify(job *j, void *data) {
  (void)j;
  const request *r = data;
  ir_edit_verify(&r->function->editor);
}

wk_status wk_ir_verify(wk_function *function) { return serve(verify, &(request){.function = function}); }
