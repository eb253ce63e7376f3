/* Tests of a ray against one node of a bounding volume hierarchy.
 *
 * The manuals give the operands, the descriptor and the results, but not the nodes. These two kinds are laid
 * out as drivers write them: a triangle is three vertices, with its id in dword 12; a box node is four
 * children, and then the lower and the upper corner of each. */
#include "sim/gcn/rays.h"

#include <math.h>

#include "sim/floats.h"
#include "sim/gcn/access.h"

enum { NODE_TRIANGLE = 0, NODE_BOXES = 5, NODE_KIND_MASK = 7, NODE_UNIT = 64 };
enum { CHILDREN = 4, TRIANGLE_ID = 12, RAY_DWORDS = 10 };
#define NO_NODE UINT32_MAX

typedef struct ray {
  uint64_t node;
  float extent, origin[3], direction[3], inverse[3];
} ray;

typedef struct hierarchy {
  uint64_t base, last_unit;
  bool sorts, gives_barycentrics;
} hierarchy;

static hierarchy read_hierarchy(const machine *m, const wave *w, const step *s) {
  enum { TYPE_BVH = 8 };
  unsigned reg = s->inst.srcs[ISA_BASE].reg;
  wave_check_defined(m, w, reg, 4, 0, "a descriptor");
  uint64_t low = wave_pair(w->scalar, reg), high = wave_pair(w->scalar, reg + 2);
  if (high >> 60 != TYPE_BVH) machine_fault(m, "its descriptor is not that of a BVH");
  return (hierarchy){(low & low_bits(40)) << 8, high & low_bits(42), low >> 63, high >> 56 & 1};
}

static ray read_ray(const machine *m, const wave *w, const step *s, uint64_t lane) {
  uint32_t dwords[ISA_MAX_IMAGE_ADDRESSES] = {0};
  unsigned count = s->inst.image.address_count;
  for (unsigned i = 0; i < count; i++) {
    wave_check_defined(m, w, s->inst.image.addresses[i], 1, 1ULL << lane, "a ray");
    dwords[i] = wave_vector(w, s->inst.image.addresses[i])->value[lane];
  }
  const uint32_t *floats = dwords + count - RAY_DWORDS;
  ray r = {.node = floats == dwords + 1 ? dwords[0] : wave_pair(dwords, 0),
           .extent = sim_single_from(*floats)};
  memcpy(r.origin, floats + 1, sizeof r.origin);
  memcpy(r.direction, floats + 4, sizeof r.direction);
  memcpy(r.inverse, floats + 7, sizeof r.inverse);
  return r;
}

/* Where the ray enters the box, or infinity. */
static float distance_to_box(const ray *r, const uint32_t *corners) {
  float enters = 0, leaves = INFINITY;
  for (unsigned axis = 0; axis < 3; axis++) {
    float first = (sim_single_from(corners[axis]) - r->origin[axis]) * r->inverse[axis];
    float second = (sim_single_from(corners[3 + axis]) - r->origin[axis]) * r->inverse[axis];
    enters = fmaxf(enters, fminf(first, second));
    leaves = fminf(leaves, fmaxf(first, second));
  }
  return !isnan(sim_single_from(*corners)) && enters <= leaves && enters < r->extent ? enters : INFINITY;
}

static void test_boxes(const hierarchy *h, const ray *r, const uint32_t *node, uint32_t *result) {
  float distances[CHILDREN];
  for (size_t i = 0; i < CHILDREN; i++) {
    float distance = distance_to_box(r, node + CHILDREN + 6 * i);
    size_t at = i;
    for (; h->sorts && at && distances[at - 1] > distance; at--) {
      distances[at] = distances[at - 1];
      result[at] = result[at - 1];
    }
    distances[at] = distance;
    result[at] = isinf(distance) ? NO_NODE : node[i];
  }
}

static double determinant(const double *x, const double *y, const double *z) {
  return x[0] * (y[1] * z[2] - y[2] * z[1]) + x[1] * (y[2] * z[0] - y[0] * z[2]) +
         x[2] * (y[0] * z[1] - y[1] * z[0]);
}

/* Cramer's rule. The distance and the barycentrics are left as fractions with one denominator. */
static void test_triangle(const hierarchy *h, const ray *r, const uint32_t *node, uint32_t *result) {
  double first[3], second[3], to_origin[3], back[3];
  for (unsigned axis = 0; axis < 3; axis++) {
    double corner = sim_single_from(node[axis]);
    first[axis] = sim_single_from(node[3 + axis]) - corner;
    second[axis] = sim_single_from(node[6 + axis]) - corner;
    to_origin[axis] = r->origin[axis] - corner;
    back[axis] = -r->direction[axis];
  }
  double whole = determinant(back, first, second), distance = determinant(to_origin, first, second);
  double i = determinant(back, to_origin, second), j = determinant(back, first, to_origin);
  bool hits = whole != 0 && distance / whole >= 0 && i / whole >= 0 && j / whole >= 0 && (i + j) / whole <= 1;
  result[0] = sim_single_bits(hits ? (float)distance : INFINITY);
  result[1] = sim_single_bits(hits ? (float)whole : 1);
  result[2] = h->gives_barycentrics ? sim_single_bits(hits ? (float)i : 0) : node[TRIANGLE_ID];
  result[3] = h->gives_barycentrics ? sim_single_bits(hits ? (float)j : 0) : hits;
}

static void test_lane(machine *m, wave *w, const step *s, const hierarchy *h, uint64_t lane) {
  ray r = read_ray(m, w, s, lane);
  uint64_t unit = r.node >> 3, kind = r.node & NODE_KIND_MASK;
  if (kind != NODE_TRIANGLE && kind != NODE_BOXES)
    machine_fault(m, "the simulator has no BVH nodes of kind %u", (unsigned)kind);
  if (unit > h->last_unit) machine_fault(m, "its node lies past the end of the BVH");
  uint32_t node[2 * MOST_ACCESS_DWORDS] = {0}, result[CHILDREN];
  for (uint64_t part = 0; part <= (kind == NODE_BOXES); part++) {
    access_data data;
    access_read(m, w, &(access_place){.address = h->base + NODE_UNIT * (unit + part), .lane = (uint8_t)lane},
                NODE_UNIT, &data);
    memcpy(node + part * MOST_ACCESS_DWORDS, data.value, NODE_UNIT);
  }
  (kind == NODE_BOXES ? test_boxes : test_triangle)(h, &r, node, result);
  for (unsigned i = 0; i < CHILDREN; i++)
    lane_set(wave_vector(w, s->inst.defs[0].reg + i), lane, result[i], 0);
}

static void execute(machine *m, wave *w, const step *s) {
  if (wave_exec(w)) {
    hierarchy h = read_hierarchy(m, w, s);
    each_lane(lane, wave_exec(w)) test_lane(m, w, s, &h, lane);
  }
  counters_issue(w, s, s->stream, true);
}

bool bind_ray_test(machine *m, step *s) {
  s->execute = execute;
  s->stream = chip_has(m->chip, FEATURE_SPLIT_WAIT_COUNTERS) ? STREAM_BVH : STREAM_LOAD;
  return (s->inst.op == ISA_IMAGE_BVH_INTERSECT_RAY || s->inst.op == ISA_IMAGE_BVH64_INTERSECT_RAY) &&
         !(s->inst.flags & ISA_A16);
}
