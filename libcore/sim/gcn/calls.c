/* Holds a callee to its convention, where the object records one: from the call to the jump back, it must
 * keep the preserved registers, and the inactive lanes of every VGPR and AGPR. */
#include "sim/gcn/machine.h"

/* Deeper calls go unchecked, so that endless recursion does not take endless memory. */
enum { DEEPEST_CHECKED_CALL = 256 };

struct call_frame {
  call_frame *outer;
  unsigned depth;
  const object_function *callee;
  uint64_t return_address, exec;
  unsigned unchecked; /* deeper calls, still open, that return to the same address */
  uint32_t scalar[REG_VGPR0], scalar_poison[REG_VGPR0];
  vector_register *vector; /* the VGPRs and then the AGPRs */
};

static const object_function *function_at(const machine *m, uint64_t address) {
  const object *o = m->dispatch->object;
  vec_each(f, o->functions) {
    if (f->layout.text && object_has_code(o, f) && object_entry_address(o, &m->image, f) == address) return f;
  }
  return NULL;
}

static call_frame *new_frame(machine *m) {
  call_frame *frame = m->spare_frames;
  if (frame) {
    m->spare_frames = frame->outer;
    return frame;
  }
  frame = arena_array(m->arena, call_frame, 1);
  frame->vector = arena_array(m->arena, vector_register, m->vgprs + m->agprs);
  return frame;
}

void wave_enter_call(machine *m, wave *w, uint64_t target, uint64_t return_address) {
  const object_function *callee = function_at(m, target);
  unsigned depth = w->calls ? w->calls->depth + 1 : 0;
  if (!callee || depth == DEEPEST_CHECKED_CALL) {
    if (w->calls && w->calls->return_address == return_address) w->calls->unchecked++;
    return;
  }
  call_frame *frame = new_frame(m);
  frame->outer = w->calls;
  frame->depth = depth;
  frame->callee = callee;
  frame->return_address = return_address;
  frame->exec = wave_exec(w);
  frame->unchecked = 0;
  memcpy(frame->scalar, w->scalar, sizeof w->scalar);
  memcpy(frame->scalar_poison, w->scalar_poison, sizeof w->scalar_poison);
  memcpy(frame->vector, w->vector, m->vgprs * sizeof *w->vector);
  if (m->agprs) memcpy(frame->vector + m->vgprs, wave_vector(w, REG_AGPR0), m->agprs * sizeof *w->vector);
  w->calls = frame;
}

/* Bits that were undefined need not be kept. */
static bool is_kept(uint32_t old, uint32_t old_poison, uint32_t now, uint32_t poison) {
  return !(((old ^ now) | poison) & ~old_poison);
}

static void check_return(const machine *m, const wave *w, const call_frame *frame) {
  const object_function *callee = frame->callee;
  const regset *preserved = &callee->layout.preserved;
  if (wave_exec(w) != frame->exec) machine_fault(m, "'%s' returns with another exec mask", callee->name);
  for (unsigned reg = regset_next(preserved, 0); reg < REG_M0; reg = regset_next(preserved, reg + 1))
    if (!is_kept(frame->scalar[reg], frame->scalar_poison[reg], w->scalar[reg], w->scalar_poison[reg]))
      machine_fault(m, "'%s' has changed %s, which it must preserve", callee->name,
                    machine_register_name(m, reg));
  for (unsigned i = 0; i < m->vgprs + m->agprs; i++) {
    unsigned reg = i < m->vgprs ? REG_VGPR0 + i : REG_AGPR0 + i - m->vgprs;
    const vector_register *old = &frame->vector[i], *now = wave_vector(w, reg);
    if (old->poisoned == now->poisoned && !memcmp(old->value, now->value, sizeof old->value)) continue;
    bool whole = regset_has(preserved, reg);
    each_lane(lane, whole ? w->lanes : w->lanes & ~frame->exec) {
      if (is_kept(old->value[lane], lane_poison(old, lane), now->value[lane], lane_poison(now, lane)))
        continue;
      machine_fault(m, "'%s' has changed %s in lane %u, which %s", callee->name,
                    machine_register_name(m, reg), (unsigned)lane,
                    whole ? "it must preserve" : "was inactive");
    }
  }
}

static void pop_frame(machine *m, wave *w) {
  call_frame *frame = w->calls;
  w->calls = frame->outer;
  frame->outer = m->spare_frames;
  m->spare_frames = frame;
}

void wave_note_jump(machine *m, wave *w, uint64_t target) {
  call_frame *frame = w->calls;
  if (!frame || frame->return_address != target) return;
  if (frame->unchecked) {
    frame->unchecked--;
    return;
  }
  check_return(m, w, frame);
  pop_frame(m, w);
}

void wave_drop_calls(machine *m, wave *w) {
  while (w->calls) pop_frame(m, w);
}
