/* Turns the reader's stack slots into values, with the optimiser's own pass. */
#include "opt/passes.h"
#include "spirv/reader.h"

enum { MOST_OPTIONS = 16 };

/* Slots with varying indices are left to the pipeline, which knows what it may spend on them. The blocks must
 * stay as they are, since the prologue is not complete. */
static int32_t setting_for(const pass_option *option) {
  if (!strcmp(option->name, "indexed_cells") || !strcmp(option->name, "unroll")) return 0;
  return !strcmp(option->name, "bytes") ? option->max : option->initial;
}

static void promote(reader *r) {
  const pass *p = &promote_allocas_pass;
  int32_t options[MOST_OPTIONS];
  job_check(r->job, p->option_count <= MOST_OPTIONS);
  for (unsigned i = 0; i < p->option_count; i++) options[i] = setting_for(&p->options[i]);
  if (r->f->slots.count)
    p->run_on_function(r->c, r->f, options);
  else
    ir_sweep(r->f);
}

/* Booleans. One is a dword in a slot, and so in the phis that take the slot's place. */

enum { IS_NUMBER, MAY_BE_BOOLEAN };

/* The boolean that the dword `v` extends, or 0. */
static ir_value boolean_in(ir_function *f, ir_value v) {
  const ir_inst *extension = ir_def_if(f, v, IR_ZEXT);
  if (extension) return ir_bits(f, ir_src(extension, 0)) == 1 ? ir_src(extension, 0) : 0;
  if (ir_is_undef(f, v)) return ir_undef(f, 1);
  return ir_is_const(f, v) && ir_const_value(f, v) <= 1 ? ir_const(f, 1, ir_const_value(f, v)) : 0;
}

static bool merges_booleans(ir_function *f, const ir_inst *phi) {
  ir_each_src(src, phi) {
    const ir_inst *other = ir_def_if(f, src->value, IR_PHI);
    if (other ? other->mark == IS_NUMBER : !boolean_in(f, src->value)) return false;
  }
  return true;
}

/* A number reaches one loop further back in each round, so few rounds settle it. False if they do not. */
static bool rule_out_numbers(ir_function *f) {
  for (unsigned round = 0; round < SPIRV_MAX_DEPTH; round++) {
    bool has_changed = false;
    ir_each_block(block, f) {
      ir_each_phi(phi, block) {
        if (phi->mark == IS_NUMBER || merges_booleans(f, phi)) continue;
        phi->mark = IS_NUMBER;
        has_changed = true;
      }
    }
    if (!has_changed) return true;
  }
  return false;
}

static void narrow_booleans(reader *r) {
  ir_function *f = r->f;
  vec(ir_inst *) narrowed = {0};
  ir_each_block(block, f) {
    ir_each_phi(phi, block) phi->mark = ir_bits(f, ir_def(phi, 0)) == 32 ? MAY_BE_BOOLEAN : IS_NUMBER;
  }
  if (!rule_out_numbers(f)) return;
  ir_each_block(block, f) {
    ir_each_phi(phi, block) {
      if (phi->mark == IS_NUMBER) continue;
      ir_value dword = ir_def(phi, 0), boolean = ir_new_def(f, phi, 0, 1);
      ir_builder b = ir_after(f, phi);
      ir_set_def(f, ir_emit(&b, IR_ZEXT, 1, 1, &boolean), 0, dword);
      vec_push(r->arena, narrowed, phi);
    }
  }
  vec_each(phi, narrowed) {
    for (unsigned i = 0; i < (*phi)->src_count; i++) ir_set_src(f, *phi, i, boolean_in(f, ir_src(*phi, i)));
  }
}

void spirv_promote_variables(reader *r) {
  promote(r);
  if (r->stores_booleans) narrow_booleans(r);
}
