/* What the files of the interpreter share. A value is an array of 64-bit words, lowest first, with zeros
 * past its width. */
#ifndef WK_IR_INTERP_STATE_H
#define WK_IR_INTERP_STATE_H

#include "ir/interp.h"

/* An object in memory. There are gaps between objects, so that an access that strays finds nothing. */
typedef struct interp_object {
  uint64_t base, size;
  uint8_t *bytes; /* null in private memory, where they are in the work-item's stack */
  bool read_only;
  const ir_function *function;
} interp_object;

typedef vec(interp_object) interp_objects; /* by address */

/* Where a function's values are: a result in its frame, anything else among the constants. */
typedef struct interp_layout {
  uint32_t *offsets;
  uint64_t *constants;
  uint32_t frame_words;
} interp_layout;

typedef struct interp_frame {
  const ir_function *f;
  const interp_layout *layout;
  const ir_inst *inst; /* the next to run, or the call that is running */
  uint32_t position;   /* of that instruction in its block */
  uint32_t first_word, first_object, first_slot;
  uint64_t variadic;
} interp_frame;

typedef enum interp_status { ITEM_READY, ITEM_AT_WAVE_STEP, ITEM_AT_BARRIER, ITEM_DONE } interp_status;

typedef struct interp_storage {
  vec(interp_frame) frames;
  vec(uint64_t) words;
  vec(uint8_t) stack;
  interp_objects objects;
} interp_storage;

typedef struct interp_item {
  interp_status status;
  uint32_t id[3], lane;
  interp_storage *storage; /* null before it starts and after it ends */
} interp_item;

enum { INTERP_MAX_WORDS = 2 * BITSET_WORDS(IR_MAX_BITS + 1), INTERP_TEMPORARIES = 4 };
enum { INTERP_LOCAL_APERTURE = 0x10000, INTERP_PRIVATE_APERTURE = 0x20000 };

typedef struct interp {
  job *job;
  const ir_module *module;
  const ir_function *kernel;
  const sim_launch *launch;
  unsigned wave_size;
  bool has_lane_ops;
  uint32_t grid[3], group_size[3];
  uint64_t inputs[IR_INPUT_COUNT]; /* all but the local ids */
  interp_objects global, local;
  uint64_t *symbol_addresses;
  interp_layout *layouts; /* by symbol */
  uint8_t *kernarg;
  uint32_t *argument_offsets;
  const struct ir_leaf **leaves; /* of each argument */
  uint64_t steps, step_limit;
  vec(interp_storage *) spare;
  vec(uint64_t) moved; /* values on their way along an edge, or into or out of a call */
  uint64_t temporaries[INTERP_TEMPORARIES][INTERP_MAX_WORDS];
  /* What is running. */
  interp_item *item;
  interp_frame *frame;
} interp;

static inline unsigned interp_words(unsigned bits) { return BITSET_WORDS(bits); }
static inline unsigned interp_bits(const interp *m, ir_value v) { return ir_bits(m->frame->f, v); }

static inline uint64_t *interp_value(const interp *m, ir_value v) {
  const interp_frame *frame = m->frame;
  v = ir_resolve(frame->f, v);
  uint64_t *words =
      ir_def_of(frame->f, v) ? m->item->storage->words.at + frame->first_word : frame->layout->constants;
  return words + frame->layout->offsets[v];
}

/* Of the running instruction. */
static inline const uint64_t *interp_source(const interp *m, unsigned i) {
  return interp_value(m, ir_src(m->frame->inst, i));
}

static inline void interp_set(const interp *m, unsigned result, uint64_t value) {
  ir_value v = ir_def(m->frame->inst, result);
  uint64_t *words = interp_value(m, v);
  words[0] = value & low_bits(interp_bits(m, v));
  for (unsigned i = 1; i < interp_words(interp_bits(m, v)); i++) words[i] = 0;
}

/* interp.c. Names the instruction and the work-item. */
_Noreturn void interp_fail(const interp *m, const char *format, ...) PRINTF_LIKE(2);

/* interp_step.c */
void interp_start(interp *m, interp_item *item);
void interp_switch_to(interp *m, interp_item *item);
/* Runs the current work-item until it ends or must wait for others. */
void interp_run(interp *m);
/* Takes it past the instruction that it waits at. */
void interp_resume(interp *m);

/* interp_launch.c */
void interp_prepare(interp *m);
void interp_read_arguments(interp *m);

/* interp_memory.c */
interp_object *interp_add_object(interp *m, interp_objects *objects, uint64_t size, uint64_t align);
uint64_t interp_push_private(interp *m, uint64_t size, uint64_t align);
const interp_object *interp_find_object(const interp_objects *objects, uint64_t address);
uint8_t *interp_bytes(interp *m, unsigned space, uint64_t address, uint64_t size, bool writes);
void interp_get_bits(uint64_t *value, unsigned bits, const uint8_t *bytes, unsigned first_bit);
void interp_put_bits(uint8_t *bytes, unsigned first_bit, const uint64_t *value, unsigned bits);
void interp_memory(interp *m, const ir_inst *inst);

/* interp_intrinsic.c */
void interp_intrinsic(interp *m, const ir_inst *inst);

/* interp_image.c */
void interp_describe_image(uint8_t *descriptor, unsigned argument, const sim_image *image);
void interp_describe_sampler(uint8_t *descriptor, const sim_sampler *sampler);
void interp_image(interp *m, const ir_inst *inst);

/* interp_integer.c */
void interp_copy_bits(uint64_t *to, unsigned to_bit, const uint64_t *from, unsigned from_bit, unsigned count);
void interp_negate(uint64_t *x, unsigned bits);
/* The position of the highest set bit, plus one. */
unsigned interp_length(const uint64_t *x, unsigned bits);
void interp_integer(interp *m, const ir_inst *inst);

/* interp_float.c */
double interp_decode(uint64_t pattern, unsigned bits);
uint64_t interp_encode(double value, unsigned bits);
uint64_t interp_encode_bfloat(double value);
/* For the operations with two float sources. */
uint64_t interp_float_update(const interp *m, unsigned op, unsigned bits, uint64_t x, uint64_t y);
void interp_float(interp *m, const ir_inst *inst);

#endif
