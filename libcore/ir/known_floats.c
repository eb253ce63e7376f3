/* Which kinds of float a value cannot be. */
#include "ir/evaluate.h"
#include "ir/known_bits.h"

enum { MAX_DEPTH = 5, MAX_PHI_SOURCES = 4 };

static bool excludes(const ir_function *f, ir_value v, unsigned classes, int depth);

static bool sources_exclude(const ir_function *f, const ir_inst *inst, unsigned first, unsigned classes,
                            int depth) {
  for (unsigned i = first; i < inst->src_count; i++) {
    if (!excludes(f, ir_src(inst, i), classes, depth)) return false;
  }
  return true;
}

/* The result is one of the sources. Early chips pass it through without flushing it. */
static bool choice_excludes(const ir_function *f, const ir_inst *inst, unsigned classes, int depth) {
  if ((classes & IR_CLASS_DENORMAL) && !sources_exclude(f, inst, 0, IR_CLASS_DENORMAL, depth)) return false;
  if (!(classes & IR_CLASS_QUIET) || (inst->flags & IR_NO_NAN)) return true;
  if (inst->op != IR_FMIN && inst->op != IR_FMAX) return sources_exclude(f, inst, 0, IR_CLASS_NAN, depth);
  return (excludes(f, ir_src(inst, 1), IR_CLASS_NAN, depth) ||
          excludes(f, ir_src(inst, 0), IR_CLASS_NAN, depth)) &&
         sources_exclude(f, inst, 0, IR_CLASS_SIGNALLING, depth);
}

static bool arithmetic_excludes(const ir_function *f, const ir_inst *inst, unsigned classes, int depth) {
  if ((classes & IR_CLASS_DENORMAL) && (inst->flags & IR_KEEP_DENORMALS)) return false;
  if (!(classes & IR_CLASS_QUIET) || (inst->flags & IR_NO_NAN)) return true;
  switch (inst->op) {
  case IR_FSAT: return true;
  case IR_CANONICALIZE:
  case IR_FCONVERT:
  case IR_FLOOR:
  case IR_CEIL:
  case IR_FTRUNC:
  case IR_RINT: return excludes(f, ir_src(inst, 0), IR_CLASS_NAN, depth);
  default: return false;
  }
}

/* `classes` holds denormals only where the function flushes them, and quiet NaNs only with signalling. */
static bool excludes(const ir_function *f, ir_value v, unsigned classes, int depth) {
  v = ir_resolve(f, v);
  if (ir_is_const(f, v)) return !(ir_classify_float(ir_bits(f, v), ir_const_value(f, v)) & classes);
  const ir_inst *def = ir_def_of(f, v);
  if (!def || depth-- <= 0) return false;
  switch (def->op) {
  case IR_FNEG:
  case IR_FABS:
  case IR_COPYSIGN:
  case IR_HOLD: return excludes(f, ir_src(def, 0), classes, depth);
  case IR_SELECT: return sources_exclude(f, def, 1, classes, depth);
  case IR_PHI: return def->src_count <= MAX_PHI_SOURCES && sources_exclude(f, def, 0, classes, depth - 1);
  case IR_SITOFP:
  case IR_UITOFP: return true;
  case IR_FMIN:
  case IR_FMAX:
  case IR_FMINIMUM:
  case IR_FMAXIMUM:
  case IR_FMED3: return choice_excludes(f, def, classes, depth);
  /* These give no float of their width, or may give their source back untouched. */
  case IR_FCMP:
  case IR_FPTOSI:
  case IR_FPTOUI:
  case IR_FREXP_EXP:
  case IR_FREXP_MANT:
  case IR_TO_BFLOAT:
  case IR_DIV_SCALE:
  case IR_FREM: return false;
  default: return (ir_traits(def) & IR_FLOAT_MATH) && arithmetic_excludes(f, def, classes, depth);
  }
}

bool ir_is_canonical(const ir_function *f, ir_value v) {
  unsigned flushed = ir_flushes_denormals(f, ir_bits(f, v)) ? IR_CLASS_DENORMAL : 0;
  return excludes(f, v, IR_CLASS_SIGNALLING | flushed, MAX_DEPTH);
}

bool ir_is_never_signalling(const ir_function *f, ir_value v) {
  return excludes(f, v, IR_CLASS_SIGNALLING, MAX_DEPTH);
}

bool ir_is_never_nan(const ir_function *f, ir_value v) { return excludes(f, v, IR_CLASS_NAN, MAX_DEPTH); }
