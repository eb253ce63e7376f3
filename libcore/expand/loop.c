/* The loops that expansions need. */
#include "expand/expander.h"
#include "ir/cfg.h"

expand_loop loop_begin(expander *e, ir_value enter) {
  expand_loop loop;
  loop.exit = ir_split_block(e->f, e->b.before);
  loop.body = ir_block_new(e->f);
  vec_push(ir_scratch(e->f), e->new_blocks, loop.body);
  vec_push(ir_scratch(e->f), e->new_blocks, loop.exit);
  e->b.before = NULL;
  if (enter)
    ir_branch(&e->b, enter, loop.body, loop.exit);
  else
    ir_jump(&e->b, loop.body);
  e->b.block = loop.body;
  return loop;
}

ir_value loop_variable(expander *e, const expand_loop *loop, ir_value initial) {
  ir_inst *phi = ir_phi(e->f, loop->body, width_of(e, initial), 2);
  /* The folder may look behind the phi before the loop is closed, and must learn nothing there. */
  ir_set_src(e->f, phi, 0, initial);
  ir_set_src(e->f, phi, 1, opaque_value(e, width_of(e, initial)));
  return ir_def(phi, 0);
}

void loop_update(expander *e, ir_value variable, ir_value next) {
  ir_set_src(e->f, ir_def_of(e->f, variable), 1, next);
}

void loop_end(expander *e, const expand_loop *loop, ir_value again) {
  ir_branch(&e->b, again, loop->body, loop->exit);
  e->b.block = loop->exit;
  e->b.before = loop->exit->first;
}
