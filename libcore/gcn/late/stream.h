/* A function's final instructions, from register allocation to bytes.
 *
 * The back end appends instructions with physical registers, in any form that the chip can encode
 * (ISA_PLAIN will do). The late passes choose shorter forms and add every wait, no-op and hint, and they
 * work out from the instructions which registers the function needs. They rely on `reg` and `dwords` being
 * zero in an operand that is no register. */
#ifndef WK_GCN_LATE_STREAM_H
#define WK_GCN_LATE_STREAM_H

#include "abi/layout.h"
#include "gcn/isa/isa.h"
#include "gcn/late/hazard_table.h"
#include "object/object.h"

typedef enum gcn_role {
  GCN_ORDINARY,
  GCN_BRANCH, /* to the label `target` */
  GCN_CALL,
  GCN_LEAVE, /* a return, a tail call, or the step into an epilogue */
  GCN_WAIT,  /* for the gcn_wait kinds in `target`; the wait pass turns it into instructions */
} gcn_role;

/* Kinds of memory operation to wait for, whichever counters the chip keeps them in. */
enum gcn_wait {
  GCN_WAIT_LOADS = 1 << 0, /* vector memory: loads, samples, and atomics that return a value */
  GCN_WAIT_STORES = 1 << 1,
  GCN_WAIT_LDS = 1 << 2,
  GCN_WAIT_SCALAR = 1 << 3,
  GCN_WAIT_EXPORTS = 1 << 4,
  GCN_WAIT_ALWAYS = 1 << 5, /* even if nothing of those kinds seems to be outstanding */
};

enum { GCN_MAX_SPANS = 22, GCN_NARROW_SOURCES = 3 };

typedef struct gcn_inst {
  /* The late passes' summary of `isa`, which they keep up to date: written spans, then read ones. */
  uint32_t classes; /* gcn_class */
  uint8_t write_count, span_count;
  uint8_t role;        /* gcn_role */
  uint8_t relocation;  /* the object_relocation_kind of the ISA_LITERAL operand, if it names a symbol */
  bool crossing_waits; /* of a call or a leave: the other side of it waits for what is in flight */
  bool padded;         /* of a branch: a no-op follows it */
  uint32_t target;     /* a label, or the relocation's symbol */
  int32_t addend;
  uint32_t word;       /* the encoding, of one from gcn_control; else 0 */
  uint32_t annotation; /* its number among the stream's plus one, or 0 */
  bool is_narrow;      /* it writes one dword and reads up to three, which follow, with REG_NULL for none */
  uint16_t result, sources[GCN_NARROW_SOURCES];
  gcn_span spans[GCN_MAX_SPANS];
  isa_inst isa;
} gcn_inst;

typedef vec(gcn_inst *) gcn_inst_vec;

/* Entered only at the top. Branches may be anywhere in it, and control runs on into the next block. */
typedef struct gcn_block {
  gcn_inst_vec insts;
  uint32_t loop_end; /* once prepared: one past the last block that branches back to it, or 0 */
} gcn_block;

enum { GCN_REGISTER_ENDS = 1024 };

typedef struct gcn_stream {
  arena arena; /* released once the function is encoded */
  compilation *c;
  const chip *chip;
  ir_function *function;
  vec(gcn_block) blocks;
  u32_vec block_of_label;
  const hazard_table *hazards;
  uint32_t classes;         /* of all its instructions */
  bool *register_ends;      /* by register: whether a summary has a span that ends just before it */
  uint32_t *opcode_classes; /* the module's */
  bool prepared;
  bool branches_on_vcc;
  bool meets_other_code; /* it has a call or a leave */
  /* For the back end to fill in. */
  uint32_t stack_bytes; /* per work-item, without callees */
  bool dynamic_stack, uses_flat_scratch;
  uint32_t vgpr_spills, sgpr_spills;
  uint32_t min_vgprs, min_agprs, min_sgprs; /* if registers are reached that no instruction names */
  object_annotations annotations;           /* empty unless they are wanted */
  uint32_t annotation;                      /* for the instructions that are appended next */
  /* What the late passes make; in the job's arena. Symbols are the module's, or those below. */
  u32_vec callees;
  bool calls_indirectly;
  object_resources resources;
  object_section code;
  object_annotations placed_annotations;
} gcn_stream;

/* Symbols that the module lacks: two that the loader defines, and then those that inline assembly names. */
enum { GCN_SYMBOL_SCRATCH_RSRC0 = 0x40000000, GCN_SYMBOL_SCRATCH_RSRC1 };

enum { GCN_SHARED_CONTROLS = 512 };

struct gcn_module {
  gcn_inst *controls[GCN_SHARED_CONTROLS]; /* a cache, by a hash of the opcode and the immediate */
  uint32_t *opcode_classes;                /* by opcode; 0 until one is summarised */
  gcn_stream **streams;                    /* by symbol; null for what has no code yet */
  vec(const char *) outside_names;         /* by symbol, from GCN_SYMBOL_SCRATCH_RSRC0 on */
  struct asm_scope *assembly_scope;        /* null until some assembly is read */
  object *module_assembly;                 /* then, of the text at the module's level, if it has any */
  object *object;                          /* from the emit pass */
};

/* Makes c->gcn if need be. */
gcn_module *gcn_module_of(compilation *c);
/* Makes the function's stream, and c->gcn if this is the first. */
gcn_stream *gcn_stream_new(compilation *c, ir_function *f);

static inline gcn_stream *gcn_stream_of(const compilation *c, const ir_function *f) {
  return c->gcn->streams[f->symbol];
}

/* Starts the block that what follows is appended to. Blocks lie in the order in which they are begun;
 * labels are any small numbers, such as the IR's block indexes and then some more. */
void gcn_begin_block(gcn_stream *s, uint32_t label);
/* An instruction that is zero but for its opcode, for the caller to fill in. It never moves. */
isa_inst *gcn_append(gcn_stream *s, isa_op op);
/* `op` is s_branch or an s_cbranch. One to the next instruction costs nothing. */
void gcn_append_branch(gcn_stream *s, isa_op op, uint32_t label);
/* For the memory model. `kinds` is a set of gcn_wait. */
void gcn_append_wait(gcn_stream *s, unsigned kinds);
/* Puts the address of a module symbol, plus `addend`, in the SGPR pair at `reg`. Clobbers scc. */
void gcn_append_address(gcn_stream *s, unsigned reg, uint32_t symbol, int32_t addend);
/* An s_mov_b32 of a symbol's value; `kind` is RELOC_ABS32_LO or RELOC_ABS32_HI. */
void gcn_append_symbol_move(gcn_stream *s, unsigned reg, uint32_t symbol, object_relocation_kind kind);
/* Makes the ISA_LITERAL operand of the last instruction stand for a symbol, of the module or not. */
void gcn_relocate_last(gcn_stream *s, object_relocation_kind kind, const char *name, int32_t addend);
/* Whether the value is added to what s_getpc gave. The addend then leaves out the literal's distance from
 * that. */
static inline bool gcn_counts_from_getpc(unsigned kind) {
  return kind >= RELOC_GOTPCREL32_LO && kind <= RELOC_REL32_HI;
}
/* Calls the address in the pair at `target`. If `tail`, jumps there for good. */
void gcn_append_call(gcn_stream *s, const ir_call *call, unsigned target, bool tail);
/* Jumps to the address in the pair at `return_address`. */
void gcn_append_return(gcn_stream *s, unsigned return_address);
/* Ends in a no-op, by which nothing is in flight and no hazard is open for the code that follows. */
void gcn_append_fall_through(gcn_stream *s);

#endif
