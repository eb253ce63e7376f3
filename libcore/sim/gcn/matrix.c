/* Dense matrix multiply-adds: RDNA's WMMA and CDNA's MFMA. The shape and the types are read from the opcode's
 * name. Sums are formed in double precision and rounded once. */
#include <math.h>
#include <stdlib.h>

#include "sim/floats.h"
#include "sim/gcn/machine.h"

enum { MOST_RESULTS = 2048, SIDE_OF_WMMA = 16 };

typedef struct element_type {
  enum { INTEGER, FLOAT, BFLOAT } kind;
  unsigned bits; /* 0 for a type that the simulator lacks */
} element_type;

typedef struct shape {
  unsigned side, depth, blocks;
  element_type factor, result;
  bool is_wmma;
} shape;

/* An item is an element's number within its lane, at the element's width. */
typedef struct place {
  unsigned lane, item;
} place;

static element_type type_named(const char *name) {
  static const struct {
    const char *prefix;
    element_type type;
  } types[] = {{"f16", {FLOAT, 16}},   {"f32", {FLOAT, 32}}, {"f64", {FLOAT, 64}},  {"bf16", {BFLOAT, 16}},
               {"i32", {INTEGER, 32}}, {"i8", {INTEGER, 8}}, {"iu8", {INTEGER, 8}}, {"iu4", {INTEGER, 4}}};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (!strncmp(name, types[i].prefix, strlen(types[i].prefix))) return types[i].type;
  return (element_type){INTEGER, 0};
}

/* The name is v_wmma or v_mfma, then _RESULT_MxNxK, _BLOCKSb if there are several, and _FACTOR. */
static shape shape_of(isa_op op) {
  const char *name = isa_name(op), *result = name + strlen("v_wmma_");
  shape found = {.result = type_named(result), .is_wmma = !strncmp(name, "v_wmma", strlen("v_wmma"))};
  char *rest = NULL;
  found.side = (unsigned)strtoul(strchr(result, '_') + 1, &rest, 10);
  found.depth = (unsigned)strtoul(strchr(rest + 1, 'x') + 1, &rest, 10);
  found.blocks = (unsigned)strtoul(rest + 1, &rest, 10);
  found.factor = type_named(found.blocks ? rest + strlen("b_") : rest);
  found.blocks = MAX(found.blocks, 1);
  return found;
}

/* Row `index` of A, or that column of B. RDNA 4 orders the depth otherwise, but alike in both factors. */
static place factor_place(const machine *m, const shape *h, unsigned block, unsigned index, unsigned k) {
  unsigned per_lane = h->depth / (m->wave_size / (h->side * h->blocks));
  if (h->is_wmma)
    per_lane = chip_has(m->chip, FEATURE_WMMA_REPEATS_INPUTS) ? h->depth : MAX(per_lane, 32 / h->factor.bits);
  return (place){index + h->side * (block + h->blocks * (k / per_lane)), k % per_lane};
}

static place wmma_result_place(const machine *m, const step *s, const shape *h, unsigned row,
                               unsigned column) {
  unsigned groups = m->wave_size / SIDE_OF_WMMA, per_lane = SIDE_OF_WMMA / groups;
  if (!chip_has(m->chip, FEATURE_WMMA_REPEATS_INPUTS)) {
    unsigned group = row / 8 + (groups == 4 ? 2 * (row / 4 % 2) : 0);
    return (place){column + SIDE_OF_WMMA * group, row % per_lane};
  }
  unsigned half = (s->inst.srcs[2].modifiers & ISA_HIGH_HALF) != 0;
  return (place){column + SIDE_OF_WMMA * (row % groups),
                 h->result.bits == 16 ? 2 * (row / groups) + half : row / groups};
}

static place result_place(const machine *m, const step *s, const shape *h, unsigned number) {
  unsigned column = number % h->side, row = number / h->side % h->side, block = number / h->side / h->side;
  if (h->is_wmma) return wmma_result_place(m, s, h, row, column);
  unsigned height = h->result.bits == 64 ? 1 : 4;
  unsigned blocks_per_item = (unsigned)divide_up(64ULL * height, (uint64_t)h->side * h->side);
  unsigned rows_per_item = 64 / blocks_per_item / h->side, groups = h->side / (height * rows_per_item);
  return (place){
      column + h->side * (row / height % rows_per_item + rows_per_item * (block % blocks_per_item)),
      row % height + height * (row / (height * rows_per_item) + groups * (block / blocks_per_item))};
}

static unsigned lane_of_a(const isa_inst *inst, unsigned lane) {
  unsigned size = 64U >> inst->matrix.cbsz;
  return lane % size + size * inst->matrix.abid;
}

static unsigned lane_of_b(const isa_inst *inst, unsigned lane) {
  unsigned pattern = inst->matrix.blgp;
  if (pattern >= 4) return lane % 16 + 16 * (pattern - 4);
  if (pattern == 3) return (lane + 16) % 64;
  return pattern ? lane % 32 + 32 * (pattern - 1) : lane;
}

static sim_float_format format_of(element_type type) {
  return type.kind == BFLOAT ? SIM_BFLOAT : sim_format_of(type.bits);
}

typedef struct element {
  double value;
  bool undefined;
} element;

/* On an integer factor of a WMMA, the mark for negation means that it is signed. */
static element read_element(const wave *w, const isa_operand *operand, element_type type, bool is_signed,
                            place at) {
  uint64_t bits = operand->value, poison = 0;
  if (operand->kind == ISA_REGISTER) {
    unsigned shift = at.item * type.bits % 32;
    const vector_register *r = wave_vector(w, operand->reg + at.item * type.bits / 32);
    bits = r->value[at.lane] >> shift | (type.bits == 64 ? (uint64_t)r[1].value[at.lane] << 32 : 0);
    poison = lane_poison(r, at.lane) >> shift | (type.bits == 64 ? lane_poison(r + 1, at.lane) : 0);
  }
  bits &= low_bits(type.bits);
  bool negated = operand->modifiers & ISA_NEG;
  double value = type.kind != INTEGER   ? sim_widen(bits, format_of(type))
                 : is_signed || negated ? (double)sign_extend(bits, type.bits)
                                        : (double)bits;
  return (element){negated && type.kind != INTEGER ? -value : value, (poison & low_bits(type.bits)) != 0};
}

static element compute(const machine *m, const wave *w, const step *s, const shape *h, unsigned number) {
  const isa_inst *inst = &s->inst;
  unsigned block = number / h->side / h->side;
  element sum = read_element(w, &inst->srcs[2], h->result, true, result_place(m, s, h, number));
  for (unsigned k = 0; k < h->depth; k++) {
    place a = factor_place(m, h, block, number / h->side % h->side, k);
    place b = factor_place(m, h, block, number % h->side, k);
    if (!h->is_wmma) {
      a.lane = lane_of_a(inst, a.lane);
      b.lane = lane_of_b(inst, b.lane);
    }
    element x = read_element(w, &inst->srcs[0], h->factor, !h->is_wmma, a);
    element y = read_element(w, &inst->srcs[1], h->factor, !h->is_wmma, b);
    sum = (element){fma(x.value, y.value, sum.value), sum.undefined || x.undefined || y.undefined};
  }
  return sum;
}

static void write_element(wave *w, const isa_inst *inst, element_type type, place at, element x) {
  double limited = inst->flags & ISA_CLAMP ? fmax(fmin(x.value, INT32_MAX), INT32_MIN) : x.value;
  uint64_t bits = type.kind == INTEGER ? (uint64_t)(int64_t)limited
                                       : sim_narrow(x.value, format_of(type), SIM_TO_NEAREST);
  unsigned shift = at.item * type.bits % 32;
  uint32_t field = (uint32_t)low_bits(type.bits) << shift;
  vector_register *r = wave_vector(w, inst->defs[0].reg + at.item * type.bits / 32);
  for (unsigned done = 0; done < type.bits; done += 32, r++, bits >>= 32)
    lane_set(r, at.lane, (r->value[at.lane] & ~field) | ((uint32_t)bits << shift & field),
             (lane_poison(r, at.lane) & ~field) | (x.undefined ? field : 0));
}

static void multiply(machine *m, wave *w, const step *s) {
  shape h = shape_of(s->inst.op);
  if (h.is_wmma && wave_exec(w) != w->lanes) machine_fault(m, "a WMMA needs every lane to be active");
  if (!h.is_wmma && (s->inst.matrix.cbsz > 4 || s->inst.matrix.abid >> s->inst.matrix.cbsz))
    machine_fault(m, "it broadcasts a block that does not exist");
  element results[MOST_RESULTS];
  unsigned count = h.side * h.side * h.blocks;
  for (unsigned i = 0; i < count; i++) results[i] = compute(m, w, s, &h, i);
  for (unsigned i = 0; i < count; i++)
    write_element(w, &s->inst, h.result, result_place(m, s, &h, i), results[i]);
}

bool bind_matrix(step *s) {
  const isa_inst *inst = &s->inst;
  if (!(s->traits & ISA_MATRIX) || (s->traits & ISA_TIED) || strstr(isa_name(inst->op), "f8")) return false;
  shape h = shape_of(inst->op);
  s->execute = multiply;
  return h.factor.bits && (h.factor.bits < 64 || !(inst->matrix.cbsz | inst->matrix.blgp));
}
