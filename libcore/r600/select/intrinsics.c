/* The llvm.r600 intrinsics that have no generic opcode: those of shaders, and typed stores. */
#include "r600/select/selector.h"

typedef struct intrinsic {
  const char *name; /* behind "llvm.r600." */
  void (*select)(selector *s, unsigned variant);
  unsigned variant;
  uint8_t src_count, def_count;
} intrinsic;

static int64_t immediate(const selector *s, unsigned i, const char *what, int64_t least, int64_t most) {
  ir_value v = ir_src(s->inst, i);
  int64_t constant = ir_is_const(s->g, v) ? sign_extend(ir_const_value(s->g, v), 32) : INT64_MAX;
  if (constant < least || constant > most)
    ir_fail(s->g, s->inst, "on %s, the %s of %s must be a constant from %lld to %lld", s->chip->name, what,
            s->inst->name, (long long)least, (long long)most);
  return constant;
}

static void read_quad(selector *s, unsigned first, ir_operand *quad) {
  for (unsigned i = 0; i < R600_CHANNELS; i++) quad[i] = source(s, first + i);
}

static ir_inst *emit_on_quad(selector *s, unsigned op) {
  ir_operand quad[R600_CHANNELS];
  read_quad(s, 0, quad);
  ir_inst *inst = r600_insert(&s->b, op, s->inst->def_count, R600_CHANNELS, quad);
  for (unsigned i = 0; i < inst->def_count; i++) define(s, i, r600_operand(ir_def(inst, i)));
  return inst;
}

static void sample(selector *s, unsigned op) {
  r600_sampling sampling = {.payload = 0};
  sampling.op = op;
  for (unsigned i = 0; i < 3; i++) sampling.offsets[i] = (int8_t)immediate(s, 4 + i, "offset", -16, 15);
  sampling.resource = (uint8_t)immediate(s, 7, "resource", 0, 255);
  sampling.sampler = (uint8_t)immediate(s, 8, "sampler", 0, 31);
  for (unsigned i = 0; i < R600_CHANNELS; i++)
    sampling.normalised |= immediate(s, 9 + i, "coordinate type", 0, 1) << i;
  emit_on_quad(s, R600_P_SAMPLE)->payload = sampling.payload;
}

static void write_out(selector *s, unsigned op) {
  bool is_export = op == R600_P_EXPORT;
  r600_access access = {.resource =
                            (uint8_t)immediate(s, 5, is_export ? "type" : "buffer", 0, is_export ? 2 : 3)};
  if (!is_export) access.size = (uint8_t)immediate(s, 6, "mask", 0, 15);
  ir_inst *inst = emit_on_quad(s, op);
  for (unsigned i = 0; !is_export && i < R600_CHANNELS; i++) {
    if (!(access.size >> i & 1)) ir_set_src(s->f, inst, i, nothing(s).value);
  }
  inst->offset = (int32_t)immediate(s, 4, "base", 0, (1 << 13) - 1);
  inst->imm = access.imm;
  inst->flags = IR_MUST_STAY;
  inst->memory.space = IR_SPACE_GLOBAL;
}

static void store_typed(selector *s, unsigned op) {
  ir_operand data[R600_CHANNELS], index[R600_CHANNELS];
  read_quad(s, 0, data);
  read_quad(s, R600_CHANNELS, index);
  r600_emit_rat(s, (r600_access){.resource = (uint8_t)immediate(s, 8, "RAT", 0, 11), .op = op, .size = 15},
                data, index);
}

/* Only the second quad may stay out of the registers. */
static void dot4(selector *s, unsigned op) {
  ir_operand srcs[2 * R600_CHANNELS];
  unsigned swap =
      r600_is_register(s->f, r600_modified_operand(s, ir_src(s->inst, 0)).value) ? 0 : R600_CHANNELS;
  for (unsigned i = 0; i < COUNT_OF(srcs); i++) srcs[i ^ swap] = r600_modified_operand(s, ir_src(s->inst, i));
  r600_fit_sources(s, R600_CHANNELS, srcs + R600_CHANNELS);
  define(s, 0, r600_operand(ir_def(r600_insert(&s->b, R600_FIRST_ALU_OP + op, 1, COUNT_OF(srcs), srcs), 0)));
}

static void cube(selector *s, unsigned op) {
  ir_set_src(s->f, emit_on_quad(s, R600_FIRST_ALU_OP + op), 3, nothing(s).value);
}

static void kill_if_negative(selector *s, unsigned op) {
  if (r600_of(s->f)->stage != ABI_STAGE_PS) r600_refuse(s, "llvm.r600.kill outside a pixel shader");
  ir_operand srcs[] = {number(s, 0), r600_modified_operand(s, ir_src(s->inst, 0))};
  ir_inst *inst = r600_emit_effect(s, op, 0, 2, srcs);
  inst->imm = R600_ENDS_CLAUSE;
  inst->memory.space = IR_SPACE_GLOBAL;
  r600_of(s->f)->kills = true;
}

static const intrinsic intrinsics[] = {
    {"tex", sample, R600_TEX_SAMPLE, 13, 4},
    {"texc", sample, R600_TEX_SAMPLE_C, 13, 4},
    {"txl", sample, R600_TEX_SAMPLE_L, 13, 4},
    {"txlc", sample, R600_TEX_SAMPLE_C_L, 13, 4},
    {"txb", sample, R600_TEX_SAMPLE_LB, 13, 4},
    {"txbc", sample, R600_TEX_SAMPLE_C_LB, 13, 4},
    {"txf", sample, R600_TEX_LD, 13, 4},
    {"txq", sample, R600_TEX_GET_TEXTURE_RESINFO, 13, 4},
    {"ddx", sample, R600_TEX_GET_GRADIENTS_H, 13, 4},
    {"ddy", sample, R600_TEX_GET_GRADIENTS_V, 13, 4},
    {"store.swizzle", write_out, R600_P_EXPORT, 6, 0},
    {"store.stream.output", write_out, R600_P_STREAM_OUT, 7, 0},
    {"rat.store.typed", store_typed, R600_RAT_STORE_TYPED, 9, 0},
    {"dot4", dot4, R600_DOT4, 8, 1},
    {"cube", cube, R600_CUBE, 4, 4},
    {"kill", kill_if_negative, R600_KILLGT, 1, 0},
};

void r600_select_intrinsic(selector *s) {
  static const char prefix[] = "llvm.r600.";
  const ir_inst *inst = s->inst;
  for (unsigned i = 0; !strncmp(inst->name, prefix, strlen(prefix)) && i < COUNT_OF(intrinsics); i++) {
    const intrinsic *row = &intrinsics[i];
    if (strcmp(row->name, inst->name + strlen(prefix)) || row->src_count != inst->src_count ||
        row->def_count != inst->def_count)
      continue;
    row->select(s, row->variant);
    return;
  }
  r600_refuse(s, inst->name);
}
