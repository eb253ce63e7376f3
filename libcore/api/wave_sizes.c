/* A callee runs in its caller's wave, so all the functions that call or can be called share one size. An
 * entry that calls nothing has its own, as the stages of one pipeline may. */
#include "api/wave_sizes.h"

#include "target/chip.h"

/* 0 if the function names no size that the chip has. */
static unsigned named_size(const compilation *c, const ir_function *f) {
  const char *features = f && f->blocks.count ? ir_attribute_value(&f->attributes, "target-features") : NULL;
  if (!features) return 0;
  if (strstr(features, "+wavefrontsize64") && chip_has_wave_size(c->chip, 64)) return 64;
  return strstr(features, "+wavefrontsize32") && chip_has_wave_size(c->chip, 32) ? 32 : 0;
}

static bool stands_alone(const ir_function *f) {
  ir_each_block(block, f) {
    ir_each_inst(inst, block) {
      if (inst->op == IR_CALL) return false;
    }
  }
  return f->is_entry;
}

/* The first that a calling entry names, else a callable function, else any. */
static unsigned shared_size_among_several(const compilation *c) {
  unsigned size = 0, best = 0;
  vec_each(symbol, c->module->symbols) {
    const ir_function *f = symbol->function;
    unsigned named = named_size(c, f), rank = !named ? 0 : stands_alone(f) ? 1 : f->is_entry ? 3 : 2;
    if (rank <= best) continue;
    best = rank;
    size = named;
  }
  return size;
}

static void settle_own_size(compilation *c, ir_function *f) {
  unsigned named = named_size(c, f);
  if (!named || named == c->wave_size) return;
  if (stands_alone(f)) {
    f->wave_size = named;
    return;
  }
  vec_push(&c->job->arena, c->warnings,
           arena_format(&c->job->arena,
                        "%s: in function '%s': compiled for %u lanes, not %u: the functions of a module that "
                        "call or can be called share one wave size",
                        c->module->name, f->name, c->wave_size, named));
}

void api_settle_wave_sizes(compilation *c, unsigned asked) {
  unsigned named = asked;
  if (!asked)
    vec_each(symbol, c->module->symbols) named |= named_size(c, symbol->function);
  bool are_several = named == (32 | 64);
  c->wave_size = are_several ? shared_size_among_several(c) : named ? named : c->chip->default_wave_size;
  vec_each(symbol, c->module->symbols) {
    if (symbol->function) symbol->function->wave_size = c->wave_size;
    if (are_several) settle_own_size(c, symbol->function);
  }
}
