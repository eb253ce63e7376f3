#include "ir/verify.h"

#include "ir/cfg.h"

typedef struct verifier {
  const ir_function *f;
  const ir_dialect *dialect;
  bool machine;
} verifier;

static verifier verifier_of(const ir_function *f, const ir_dialect *dialect) {
  return (verifier){f, dialect, f->properties & IR_HAS_MACHINE_OPS};
}

static _Noreturn void fail_at(const verifier *v, const ir_inst *inst, const char *fault) {
  buffer text = {.arena = ir_scratch(v->f)};
  ir_print_inst(&text, v->f, inst, v->dialect);
  ir_fail(v->f, NULL, "malformed IR in b%u: %s: %s", inst->block->index, fault, text.bytes);
}

static void require_at(const verifier *v, const ir_inst *inst, bool holds, const char *fault) {
  if (!holds) fail_at(v, inst, fault);
}

static void require_in(const verifier *v, const ir_block *block, bool holds, const char *fault) {
  if (!holds) ir_fail(v->f, NULL, "malformed IR in b%u: %s", block->index, fault);
}

static bool owns_block(const ir_function *f, const ir_block *block) {
  return block && block->index < f->blocks.count && f->blocks.at[block->index] == block;
}

static void check_lists(const verifier *v) {
  for (uint32_t i = 0; i < v->f->blocks.count; i++) {
    const ir_block *block = v->f->blocks.at[i];
    require_in(v, block, block->index == i, "the block's index is not its place in the function");
    const ir_inst *prev = NULL;
    for (const ir_inst *inst = block->first; inst; prev = inst, inst = inst->next) {
      require_in(v, block, inst->block == block && inst->prev == prev, "the list of instructions is broken");
      for (unsigned k = 0; k < (unsigned)inst->def_count + inst->src_count; k++)
        require_in(v, block, inst->operands[k].value < v->f->values.count, "an operand is no value");
    }
    require_in(v, block, block->last == prev, "the list of instructions has the wrong end");
  }
}

/* Each entry in a list of predecessors must claim an edge of its own, and no edge may be left over. */
static void check_edges(const verifier *v, ir_graph graph) {
  uint8_t *claimed = arena_new(ir_scratch(v->f), uint8_t, v->f->blocks.count);
  ir_each_block(block, v->f) {
    vec_each(pred, block->edges[graph].preds) {
      require_in(v, block, block->index, "the entry has a predecessor");
      require_in(v, block, owns_block(v->f, *pred), "a predecessor is not in the function");
      const ir_edges *out = &(*pred)->edges[graph];
      unsigned i = 0;
      while (i < out->succ_count && (out->succs[i] != block || claimed[(*pred)->index] >> i & 1)) i++;
      require_in(v, block, i < out->succ_count, "a predecessor has no edge to it");
      claimed[(*pred)->index] |= 1U << i;
    }
  }
  ir_each_block(block, v->f) {
    require_in(v, block, claimed[block->index] == low_bits(block->edges[graph].succ_count),
               "a successor does not list it as a predecessor");
  }
}

static void check_phis(const verifier *v, const ir_block *block) {
  ir_each_phi(phi, block) {
    require_at(v, phi, phi->def_count == 1, "a phi has one result");
    bool linear =
        v->f->properties & IR_HAS_EXEC_MASKS && ir_info(v->f, ir_def(phi, 0))->bank < IR_BANK_VECTOR;
    bool fits = phi->src_count == block->logical.preds.count;
    if (linear) fits |= phi->src_count == block->linear.preds.count;
    require_at(v, phi, fits, "a phi needs a source for each predecessor");
  }
}

static void check_terminator(const verifier *v, const ir_block *block) {
  const ir_inst *last = block->last;
  require_in(v, block, last && ir_traits(last) & IR_TERMINATOR, "the block has no terminator");
  const ir_edges *edges = &block->logical;
  unsigned wanted = last->op == IR_BRANCH ? 2 : last->op == IR_JUMP;
  require_at(v, last, edges->succ_count == wanted, "the wrong number of successors");
  require_at(v, last, wanted < 2 || edges->succs[0] != edges->succs[1], "both targets are the same");
}

static void check_graph(const verifier *v) {
  check_edges(v, IR_LOGICAL);
  if (v->machine) check_edges(v, IR_LINEAR);
  ir_each_block(block, v->f) {
    check_phis(v, block);
    if (!v->machine) check_terminator(v, block);
  }
}

/* If each block's parent dominates, in the tree, all of the block's predecessors, then what the tree calls
 * a dominator is one. */
static void check_dominator_tree(const verifier *v) {
  static const char stale[] = "the dominators are out of date";
  ir_each_block(block, v->f) {
    if (!block->index) continue;
    const ir_block *idom = block->idom;
    require_in(v, block, block->logical.preds.count, "the block is unreachable");
    require_in(v, block, owns_block(v->f, idom) && idom->index < block->index, stale);
    require_in(v, block, ir_dominates(idom, block) && !ir_dominates(block, idom), stale);
    vec_each(pred, block->logical.preds) require_in(v, block, ir_dominates(idom, *pred), stale);
  }
}

/* The blocks in which a value can be used so far, as their numbers in the dominator tree. */
typedef struct scope {
  uint32_t enter, leave;
} scope;

static scope scope_of(const ir_block *block) { return (scope){block->dom_enter, block->dom_leave}; }

static bool includes(scope outer, scope inner) {
  return outer.enter <= inner.enter && inner.leave <= outer.leave;
}

/* Constants can be used everywhere, and no other value anywhere yet. */
static scope *first_scopes(const ir_function *f) {
  scope *scopes = arena_array(ir_scratch(f), scope, f->values.count);
  for (ir_value v = 0, count = f->values.count; v < count; v++)
    scopes[v] = (scope){0, -(uint32_t)(ir_is_const(f, v) || ir_is_undef(f, v))};
  scopes[0].leave = 0;
  return scopes;
}

static _Noreturn void fail_out_of_scope(const verifier *v, const ir_inst *inst, ir_value source) {
  require_at(v, inst, source, "a source is empty");
  require_at(v, inst, ir_info(v->f, source)->kind != IR_FORWARDED, "a source has been replaced");
  fail_at(v, inst, "a source's definition does not dominate it");
}

static void check_place(const verifier *v, const ir_inst *inst) {
  require_at(v, inst, inst->op != IR_PHI || !inst->prev || inst->prev->op == IR_PHI, "a phi is not first");
  require_at(v, inst, inst->location <= v->f->module->locations.count, "no such location");
}

static void check_generic_inst(const verifier *v, const ir_inst *inst, scope *scopes, scope here) {
  check_place(v, inst);
  require_at(v, inst, inst->op < IR_GENERIC_OP_COUNT, "the opcode is not generic");
  require_at(v, inst, !(ir_traits(inst) & IR_TERMINATOR) || !inst->next, "a terminator is not last");
  if (inst->op != IR_PHI) {
    ir_each_src(src, inst) {
      if (!includes(scopes[src->value], here)) fail_out_of_scope(v, inst, src->value);
    }
  }
  ir_each_def(def, inst) {
    require_at(v, inst, ir_def_of(v->f, def->value) == inst && !scopes[def->value].leave,
               "a result is not this instruction's alone");
    scopes[def->value] = here;
  }
  const char *fault = ir_operation_fault(v->f, inst);
  if (fault) fail_at(v, inst, fault);
}

static void check_phi_sources(const verifier *v, const ir_inst *phi, const scope *scopes) {
  for (unsigned i = 0; i < phi->src_count; i++) {
    if (!includes(scopes[ir_src(phi, i)], scope_of(phi->block->logical.preds.at[i])))
      fail_out_of_scope(v, phi, ir_src(phi, i));
  }
}

static void check_generic_code(const verifier *v) {
  scope *scopes = first_scopes(v->f);
  ir_each_block(block, v->f) {
    scope here = scope_of(block);
    require_in(v, block, here.enter < here.leave, "the dominators are out of date");
    for (const ir_inst *inst = block->first; inst; inst = inst->next)
      check_generic_inst(v, inst, scopes, here);
  }
  ir_each_block(block, v->f) {
    ir_each_phi(phi, block) check_phi_sources(v, phi, scopes);
  }
}

static void check_machine_inst(const verifier *v, const ir_inst *inst) {
  check_place(v, inst);
  require_at(v, inst, inst->op < IR_GENERIC_OP_COUNT || inst->op >= IR_FIRST_MACHINE_OP, "no such opcode");
  ir_each_def(def, inst) {
    require_at(v, inst, !def->value || ir_info(v->f, def->value)->kind == IR_RESULT,
               "a result is a constant, or has been replaced");
  }
  for (unsigned i = 0; i < (unsigned)inst->def_count + inst->src_count; i++) {
    const ir_operand *operand = &inst->operands[i];
    require_at(v, inst, ir_info(v->f, operand->value)->kind != IR_FORWARDED, "a source has been replaced");
    require_at(v, inst, operand->reg < REG_COUNT || operand->reg == REG_NONE, "no such register");
  }
}

static void check_machine_code(const verifier *v) {
  ir_each_block(block, v->f) {
    ir_each_inst(inst, block) check_machine_inst(v, inst);
  }
}

static void check_instructions(const verifier *v) {
  (v->machine ? check_machine_code : check_generic_code)(v);
}

static void check_use_counts(const verifier *v) {
  uint32_t *uses = arena_new(ir_scratch(v->f), uint32_t, v->f->values.count);
  ir_each_block(block, v->f) {
    ir_each_inst(inst, block) {
      ir_each_src(src, inst) {
        const ir_value_info *info = ir_info(v->f, src->value);
        require_at(v, inst, info->kind != IR_RESULT || ++uses[src->value] <= info->uses,
                   "a source's use count is too low");
      }
    }
  }
}

void ir_verify(const ir_function *f, const ir_dialect *dialect) {
  verifier v = verifier_of(f, dialect);
  check_lists(&v);
  check_graph(&v);
  if (!v.machine) check_dominator_tree(&v);
  check_instructions(&v);
  if (!v.machine) check_use_counts(&v);
}

void ir_admit(ir_function *f, const ir_dialect *dialect) {
  verifier v = verifier_of(f, dialect);
  check_graph(&v);
  if (!v.machine) ir_analyse_cfg(f);
  check_instructions(&v);
}

static const char *function_fault(const ir_symbol *symbol) {
  const ir_function *f = symbol->function;
  if (symbol->defined != (f->blocks.count != 0)) return "a function has a body just if it is defined";
  vec_each(slot, f->slots) {
    if (!is_power_of_two(slot->align)) return "a slot's alignment is no power of two";
  }
  return NULL;
}

static const char *variable_fault(const ir_module *module, const ir_symbol *variable) {
  if (variable->space > UINT8_MAX) return "no such address space";
  vec_each(reference, variable->references) {
    if (reference->symbol >= module->symbols.count) return "a reference to no symbol";
    if (reference->bytes != 4 && reference->bytes != 8) return "a reference has 4 or 8 bytes";
    if (reference->offset > variable->size || reference->bytes > variable->size - reference->offset)
      return "a reference lies outside the variable";
  }
  return NULL;
}

void ir_verify_symbols(const ir_module *module) {
  vec_each(symbol, module->symbols) {
    const char *fault = symbol->function ? function_fault(symbol) : variable_fault(module, symbol);
    if (symbol->align && !is_power_of_two(symbol->align)) fault = "the alignment is no power of two";
    if (fault) job_fail(module->job, "malformed symbol '%s': %s", symbol->name, fault);
  }
  vec_each(alias, module->aliases) {
    if (alias->symbol >= module->symbols.count)
      job_fail(module->job, "'%s' is no symbol's alias", alias->name);
  }
}

void ir_verify_module(const ir_module *module, const ir_dialect *dialect) {
  ir_verify_symbols(module);
  vec_each(symbol, module->symbols) {
    if (symbol->function) ir_verify(symbol->function, dialect);
  }
}
