/* Matrix multiply-adds, dense and sparse: RDNA's WMMA and SWMMAC, and CDNA's MFMA and SMFMAC. The shape and
 * the types are read from the opcode's name. Sums are formed in double precision and rounded once. */
#include <math.h>
#include <stdlib.h>

#include "sim/floats.h"
#include "sim/gcn/machine.h"

enum { MOST_ELEMENTS = 2048, SIDE_OF_WMMA = 16, XF32_DROPPED_BITS = 13 };

typedef struct element_type {
  enum { INTEGER, FLOAT, BFLOAT, SHORTENED_FLOAT } kind;
  unsigned bits; /* 0 for a type that the simulator lacks */
} element_type;

struct matrix_shape {
  unsigned side, depth, blocks;
  element_type factors[2], result;
  bool is_wmma, is_sparse;
};

/* An item is an element's number within its lane, at the element's width. */
typedef struct place {
  unsigned lane, item;
} place;

typedef struct element {
  double value;
  bool undefined;
} element;

typedef struct product {
  const machine *machine;
  wave *wave;
  const isa_inst *inst;
  const matrix_shape *shape;
} product;

/* ---- Shapes ---- */

static element_type type_named(const char *name) {
  static const struct {
    const char *prefix;
    element_type type;
  } types[] = {{"f16", {FLOAT, 16}},   {"f32", {FLOAT, 32}},           {"f64", {FLOAT, 64}},
               {"bf16", {BFLOAT, 16}}, {"i32", {INTEGER, 32}},         {"i8", {INTEGER, 8}},
               {"iu8", {INTEGER, 8}},  {"iu4", {INTEGER, 4}},          {"fp8", {FLOAT, 8}},
               {"bf8", {BFLOAT, 8}},   {"xf32", {SHORTENED_FLOAT, 32}}};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (!strncmp(name, types[i].prefix, strlen(types[i].prefix))) return types[i].type;
  return (element_type){INTEGER, 0};
}

/* The name is v_FAMILY_RESULT_MxNxK, _BLOCKSb if there are several, and _FACTOR, twice for 8-bit floats. */
static matrix_shape shape_of(const char *name) {
  const char *result = strchr(name + strlen("v_"), '_') + 1;
  matrix_shape found = {
      .result = type_named(result), .is_wmma = strstr(name, "wmma"), .is_sparse = name[2] == 's'};
  if (!found.result.bits) return found;
  char *rest = NULL;
  found.side = (unsigned)strtoul(strchr(result, '_') + 1, &rest, 10);
  found.depth = (unsigned)strtoul(strchr(rest + 1, 'x') + 1, &rest, 10);
  found.blocks = (unsigned)strtoul(rest + 1, &rest, 10);
  if (found.blocks) rest += strlen("b_");
  found.blocks = MAX(found.blocks, 1);
  found.factors[0] = found.factors[1] = type_named(rest);
  if (found.factors[0].bits == 8 && found.factors[0].kind != INTEGER)
    found.factors[1] = type_named(rest + strlen("fp8_"));
  return found;
}

/* ---- Places ---- */

/* How many sets of lanes share a row of A. */
static unsigned lane_groups(const product *p) {
  return p->machine->wave_size / (p->shape->side * p->shape->blocks);
}

/* Of a factor that stores `depth` elements for each row or column. WMMA fills at least a dword. */
static unsigned items_per_lane(const product *p, unsigned depth) {
  if (!p->shape->is_wmma) return depth / lane_groups(p);
  if (chip_has(p->machine->chip, FEATURE_WMMA_REPEATS_INPUTS)) return depth;
  return MAX(depth / lane_groups(p), 32 / p->shape->factors[0].bits);
}

/* `line` is a row of A or a column of B, counted through the blocks. RDNA 4 orders the depth otherwise, but
 * alike in both factors. */
static place dense_place(const product *p, unsigned line, unsigned k, unsigned depth) {
  unsigned per_lane = items_per_lane(p, depth);
  return (place){line + p->shape->side * p->shape->blocks * (k / per_lane), k % per_lane};
}

/* Where B has what goes with column `k` of a sparse A, whose lanes hold runs of consecutive columns. */
static place place_beside_sparse(const product *p, unsigned column, unsigned k) {
  const matrix_shape *h = p->shape;
  unsigned per_lane = items_per_lane(p, h->depth), run = 2 * items_per_lane(p, h->depth / 2);
  bool in_two_halves = !h->is_wmma && per_lane * h->factors[1].bits > 128;
  if (!in_two_halves)
    return (place){column + h->side * (k / run + h->depth / run * (k % run / per_lane)), k % per_lane};
  unsigned half = h->depth / 2, part = per_lane / 2;
  return (place){column + h->side * (k % half / part), k / half * part + k % part};
}

static place wmma_result_place(const product *p, unsigned row, unsigned column) {
  unsigned groups = lane_groups(p), per_lane = SIDE_OF_WMMA / groups;
  if (!chip_has(p->machine->chip, FEATURE_WMMA_REPEATS_INPUTS)) {
    unsigned group = row / 8 + (groups == 4 ? 2 * (row / 4 % 2) : 0);
    return (place){column + SIDE_OF_WMMA * group, row % per_lane};
  }
  unsigned half = (p->inst->srcs[2].modifiers & ISA_HIGH_HALF) != 0;
  return (place){column + SIDE_OF_WMMA * (row % groups),
                 p->shape->result.bits == 16 ? 2 * (row / groups) + half : row / groups};
}

static place result_place(const product *p, unsigned number) {
  const matrix_shape *h = p->shape;
  unsigned column = number % h->side, row = number / h->side % h->side, block = number / h->side / h->side;
  if (h->is_wmma) return wmma_result_place(p, row, column);
  unsigned height = h->result.bits == 64 ? 1 : 4;
  unsigned blocks_per_item = (unsigned)divide_up(64ULL * height, (uint64_t)h->side * h->side);
  unsigned rows_per_item = 64 / blocks_per_item / h->side, groups = h->side / (height * rows_per_item);
  return (place){
      column + h->side * (row / height % rows_per_item + rows_per_item * (block % blocks_per_item)),
      row % height + height * (row / (height * rows_per_item) + groups * (block / blocks_per_item))};
}

static bool broadcasts(const matrix_shape *h) { return !h->is_wmma && !h->is_sparse && h->result.bits < 64; }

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

/* ---- Elements ---- */

static sim_float_format format_of(element_type type) {
  return type.kind == BFLOAT ? SIM_BFLOAT : sim_format_of(type.bits);
}

static double value_of(const product *p, uint64_t bits, element_type type, bool is_signed) {
  if (type.kind == INTEGER) return is_signed ? (double)sign_extend(bits, type.bits) : (double)bits;
  if (type.bits == 8)
    return sim_widen_byte(
        bits, (sim_byte_format){type.kind == BFLOAT, p->machine->model->quirks & QUIRK_UNSIGNED_ZERO_BYTES});
  return sim_widen(type.kind == SHORTENED_FLOAT ? bits & ~low_bits(XF32_DROPPED_BITS) : bits,
                   format_of(type));
}

static element read_element(const product *p, const isa_operand *operand, element_type type, bool is_signed,
                            place at) {
  uint64_t bits = operand->value, poison = 0;
  if (operand->kind == ISA_REGISTER) {
    unsigned shift = at.item * type.bits % 32, dword = at.item * type.bits / 32;
    if (operand->reg < REG_VGPR0) machine_fault(p->machine, "a matrix must be in vector registers");
    const vector_register *r = wave_vector(p->wave, operand->reg + dword);
    bits = r->value[at.lane] >> shift | (type.bits == 64 ? (uint64_t)r[1].value[at.lane] << 32 : 0);
    poison = lane_poison(r, at.lane) >> shift | (type.bits == 64 ? lane_poison(r + 1, at.lane) : 0);
  }
  return (element){value_of(p, bits & low_bits(type.bits), type, is_signed),
                   (poison & low_bits(type.bits)) != 0};
}

static bool negates_doubles(const product *p, unsigned source) {
  return p->shape->result.bits == 64 && (p->inst->matrix.blgp >> source & 1);
}

/* On an integer factor of a WMMA, the mark for negation means that it is signed. */
static element read_factor(const product *p, unsigned source, place at) {
  const isa_operand *operand = &p->inst->srcs[source];
  element_type type = p->shape->factors[source];
  if (broadcasts(p->shape)) at.lane = (source ? lane_of_b : lane_of_a)(p->inst, at.lane);
  element x = read_element(p, operand, type, !p->shape->is_wmma || (operand->modifiers & ISA_NEG), at);
  bool negated = operand->modifiers & (type.bits == 16 && at.item % 2 ? ISA_NEG_HIGH : ISA_NEG);
  if ((negated && type.kind != INTEGER) || negates_doubles(p, source)) x.value = -x.value;
  return x;
}

static element read_addend(const product *p, place at) {
  const isa_operand *operand = p->shape->is_sparse ? &p->inst->defs[0] : &p->inst->srcs[2];
  element x = read_element(p, operand, p->shape->result, true, at);
  if (operand->modifiers & (ISA_ABS | ISA_NEG_HIGH)) x.value = fabs(x.value);
  if ((operand->modifiers & ISA_NEG) || negates_doubles(p, 2)) x.value = -x.value;
  return x;
}

static void write_element(const product *p, place at, element x) {
  element_type type = p->shape->result;
  double limited = p->inst->flags & ISA_CLAMP ? fmax(fmin(x.value, INT32_MAX), INT32_MIN) : x.value;
  uint64_t bits = type.kind == INTEGER ? (uint64_t)(int64_t)limited
                                       : sim_narrow(x.value, format_of(type), SIM_TO_NEAREST);
  unsigned shift = at.item * type.bits % 32;
  uint32_t field = (uint32_t)low_bits(type.bits) << shift;
  vector_register *r = wave_vector(p->wave, p->inst->defs[0].reg + at.item * type.bits / 32);
  for (unsigned done = 0; done < type.bits; done += 32, r++, bits >>= 32)
    lane_set(r, at.lane, (r->value[at.lane] & ~field) | ((uint32_t)bits << shift & field),
             (lane_poison(r, at.lane) & ~field) | (x.undefined ? field : 0));
}

/* ---- Products ---- */

/* The column of a stored element of a sparse A. Each two have two bits each for their places among four, and
 * the instruction picks one of the sets of those bits that the register has room for. */
static unsigned sparse_column(const product *p, unsigned stored, place at) {
  const isa_inst *inst = p->inst;
  unsigned set = p->shape->is_wmma ? (unsigned)inst->imm : inst->matrix.cbsz & 3 ? 0 : inst->matrix.abid;
  unsigned shift = (2 * items_per_lane(p, p->shape->depth / 2) * set + at.item / 2 * 4) % 32;
  const vector_register *r = wave_vector(p->wave, inst->srcs[2].reg);
  unsigned first = r->value[at.lane] >> shift & 3, second = r->value[at.lane] >> (shift + 2) & 3;
  if (lane_poison(r, at.lane) >> shift & 15)
    wave_check_defined(p->machine, p->wave, inst->srcs[2].reg, 1, 1ULL << at.lane, "a sparse matrix's index");
  if (first >= second)
    machine_fault(p->machine, "lane %u has the indices %u and %u, which must rise", at.lane, first, second);
  return stored / 2 * 4 + (stored % 2 ? second : first);
}

/* What the simulator has room for, in the machine's arena. */
struct matrix_room {
  element a[MOST_ELEMENTS], b[MOST_ELEMENTS], sums[MOST_ELEMENTS];
  uint8_t columns[MOST_ELEMENTS]; /* of each element in `a` */
};

static void read_factors(const product *p, unsigned stored, matrix_room *room) {
  const matrix_shape *h = p->shape;
  for (unsigned line = 0; line < h->side * h->blocks; line++) {
    for (unsigned k = 0; k < stored; k++) {
      place at = dense_place(p, line, k, stored);
      room->a[line * stored + k] = read_factor(p, 0, at);
      room->columns[line * stored + k] = (uint8_t)(h->is_sparse ? sparse_column(p, k, at) : k);
    }
    for (unsigned k = 0; k < h->depth; k++)
      room->b[line * h->depth + k] = read_factor(
          p, 1, h->is_sparse ? place_beside_sparse(p, line, k) : dense_place(p, line, k, h->depth));
  }
}

static void multiply(machine *m, wave *w, const step *s) {
  const matrix_shape *h = s->matrix;
  product p = {m, w, &s->inst, h};
  if (h->is_wmma && wave_exec(w) != w->lanes) machine_fault(m, "a WMMA needs every lane to be active");
  if (broadcasts(h) && (s->inst.matrix.cbsz > 4 || s->inst.matrix.abid >> s->inst.matrix.cbsz))
    machine_fault(m, "it broadcasts a block that does not exist");
  if (!m->matrix_room) m->matrix_room = arena_array(m->arena, matrix_room, 1);
  matrix_room *room = m->matrix_room;
  unsigned stored = h->is_sparse ? h->depth / 2 : h->depth, count = h->side * h->side * h->blocks;
  read_factors(&p, stored, room);
  for (unsigned i = 0; i < count; i++) {
    unsigned row = i / h->side, column = row - row % h->side + i % h->side;
    element sum = read_addend(&p, result_place(&p, i));
    for (unsigned k = row * stored; k < (row + 1) * stored; k++) {
      element x = room->a[k], y = room->b[column * h->depth + room->columns[k]];
      sum = (element){fma(x.value, y.value, sum.value), sum.undefined || x.undefined || y.undefined};
    }
    room->sums[i] = sum;
  }
  for (unsigned i = 0; i < count; i++) write_element(&p, result_place(&p, i), room->sums[i]);
  job_poll_now(m->dispatch->job);
}

/* From CDNA 3 on, a single block of anything but singles takes half as long. */
static void classify_mfma(const machine *m, const matrix_shape *h, step *s) {
  bool of_singles = h->factors[0].kind == FLOAT && h->factors[0].bits == 32;
  bool has_own_unit = m->model->hazards & HAZARD_FORWARDING;
  s->passes = h->side == 4 ? 2 : h->side / (has_own_unit && h->blocks == 1 && !of_singles ? 4 : 2);
  s->roles |= h->result.bits == 64 ? ROLE_DOUBLE_MATRIX : has_own_unit && of_singles ? ROLE_SINGLE_MATRIX : 0;
}

bool bind_matrix(machine *m, step *s) {
  const isa_inst *inst = &s->inst;
  if (!(s->traits & ISA_MATRIX)) return false;
  matrix_shape h = shape_of(isa_name(inst->op));
  if (!h.factors[0].bits) return false;
  s->matrix = arena_copy(m->arena, &h, sizeof h);
  s->execute = multiply;
  s->roles |= ROLE_MATRIX;
  if (!h.is_wmma) classify_mfma(m, &h, s);
  bool negates = chip_has(m->chip, FEATURE_MATRIX_F64_NEGATION);
  return h.result.bits < 64 || !(inst->matrix.cbsz || (inst->matrix.blgp && !negates));
}
