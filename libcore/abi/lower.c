#include "abi/lower.h"
#include "abi/passes.h"

void abi_configure(compilation *c, const wk_field *convention, const wk_field *environment) {
  job *j = c->job;
  abi_module *m = c->abi = arena_new(&j->arena, abi_module, 1);
  *m = (abi_module){.job = j, .chip = c->chip, .wave_size = c->wave_size};
  const char *version = ir_attribute_value(&c->module->flags, "amdhsa_code_object_version");
  m->environment = environment ? abi_environment_read(j, field_copy(j, environment))
                               : abi_default_environment(j, c->os, version);
  if (m->environment->os != c->os)
    field_fail(&m->environment->reader, "os", "is '%s', but the compile is for '%s'",
               abi_os_names[m->environment->os], abi_os_names[c->os]);
  if (convention) m->choice = field_copy(j, convention);
  if (convention && convention->kind != WK_FIELD_FUNCTION) abi_convention_for(m, m->choice);
}

target_os abi_environment_os(job *j, const wk_field *environment) {
  return abi_environment_read(j, field_copy(j, environment))->os;
}

/* An instruction that stays put while code goes in front of it and the function's own is replaced. */
static ir_inst *add_landmark(ir_function *f, ir_inst *before) {
  ir_inst *landmark = ir_inst_new(f, IR_SLOT, 0, 0);
  ir_insert(f->blocks.at[0], before, landmark);
  return landmark;
}

static void lower_function(const abi_graph *g, abi_node *node) {
  ir_function *f = node->f;
  abi_turn_to(g, node);
  ir_inst *first = f->blocks.at[0]->first, *old = first->op == IR_PARAMS ? first : NULL;
  ir_inst *landmark = add_landmark(f, first);
  abi_lowering l = {.m = g->m, .node = node, .f = f, .entry = ir_before(f, landmark)};
  abi_choose_tail_calls(&l);
  bool is_kernel = node->is_entry && !node->is_stage;
  (is_kernel ? abi_lower_kernel_entry : abi_lower_function_entry)(&l, old);
  if (old) ir_remove(f, old);
  abi_lower_queries(&l);
  vec_each(site, node->sites) abi_lower_call(&l, site);
  if (!is_kernel) {
    vec_each(inst, node->returns) abi_lower_return(&l, *inst);
  }
  ir_remove(f, landmark);
  ir_sweep(f);
}

static void lower_abi(compilation *c, const int32_t *options) {
  (void)options;
  if (!c->abi) abi_configure(c, NULL, NULL);
  abi_graph g = {.m = c->abi, .module = c->module, .scratch = &c->job->scratch};
  abi_survey(&g);
  abi_lay_out_lds(&g);
  abi_assign_layouts(&g);
  abi_each_node(node, &g) {
    if (abi_has_body(node)) lower_function(&g, node);
  }
}

const pass lower_abi_pass = {
    .name = "lower-abi",
    .description = "Lays out LDS, and puts parameters, results and implicit inputs in registers and memory.",
    .needs = IR_HAS_SSA,
    .refuses = IR_HAS_ABI,
    .gives = IR_HAS_ABI,
    .breaks = IR_HAS_LEGAL_OPS | IR_HAS_UNIFORMITY,
    .run_on_module = lower_abi,
};
