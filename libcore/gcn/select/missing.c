/* Instructions that the chip lacks.
 *
 * A device library has functions for several generations side by side, each with the "target-features" that
 * it needs, and calls only those that suit the chip. The others must still compile, so they trap. */
#include "gcn/select/selector.h"

enum { TRAP_ID = 2 };

/* LLVM's name for a feature, and an instruction that comes with it. */
static const struct {
  const char *name;
  isa_op op;
} features[] = {
    {"+ci-insts", ISA_V_QSAD_PK_U16_U8},    {"+gfx8-insts", ISA_V_PERM_B32},
    {"+16-bit-insts", ISA_V_ADD_F16},       {"+dpp", ISA_DS_BPERMUTE_B32},
    {"+gfx9-insts", ISA_V_PK_ADD_F16},      {"+gfx10-insts", ISA_V_PERMLANE16_B32},
    {"+gfx11-insts", ISA_V_PERMLANE64_B32}, {"+gfx12-insts", ISA_V_PERMLANE16_VAR_B32},
    {"+dot1-insts", ISA_V_DOT4_I32_I8},     {"+dot2-insts", ISA_V_DOT2_I32_I16},
    {"+dot7-insts", ISA_V_DOT4_U32_U8},     {"+dot8-insts", ISA_V_DOT4_I32_IU8},
    {"+dot9-insts", ISA_V_DOT2_F16_F16},    {"+dot10-insts", ISA_V_DOT2_F32_F16},
    {"+mai-insts", ISA_V_ACCVGPR_READ_B32}, {"+extended-image-insts", ISA_IMAGE_SAMPLE_LZ},
    {"+image-insts", ISA_IMAGE_LOAD},       {"+s-memrealtime", ISA_S_MEMREALTIME},
    {"+s-memtime-inst", ISA_S_MEMTIME},     {"+gws", ISA_DS_GWS_INIT},
};

/* A feature that the function asks for and the chip lacks, or null. */
static const char *lacking_feature(const selector *s) {
  const char *list = ir_attribute_value(&s->f->attributes, "target-features");
  for (unsigned i = 0; list && i < COUNT_OF(features); i++) {
    const char *found = strstr(list, features[i].name);
    if (found && strchr(",", found[strlen(features[i].name)]) && !has_op(s, features[i].op))
      return features[i].name;
  }
  return NULL;
}

void select_missing(selector *s, const char *what) {
  const char *feature = s->f->is_entry ? NULL : lacking_feature(s);
  if (!feature) refuse(s, what);
  arena *a = &s->c->job->arena;
  const char *warning = arena_format(a, "%s: in function '%s': %s lacks %s, so %s traps", s->c->module->name,
                                     s->f->name, s->chip->name, feature, what);
  vec_push(a, s->c->warnings, warning);
  ir_inst *trap = emit_pseudo(s, IR_TRAP, 0, 0);
  trap->payload = 0;
  trap->imm = TRAP_ID;
  ir_each_def(def, s->inst) {
    unsigned bits = ir_bits(s->g, def->value);
    define(s, def->value, gcn_value(ir_const(s->f, bits == 1 ? s->f->wave_size : 32, 0)));
  }
}
