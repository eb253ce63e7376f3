/* What the files of the ABI pass share. The pass surveys the module once, decides every layout from the
 * call graph, and then rewrites only the instructions that the survey listed. */
#ifndef WK_ABI_LOWER_H
#define WK_ABI_LOWER_H

#include "abi/engine.h"
#include "ir/build.h"
#include "ir/type.h"

#define ABI_LOCAL_ID_AXES (7 * ABI_INPUT_BIT(ABI_INPUT_LOCAL_ID_X))
#define ABI_GROUP_ID_AXES (7 * ABI_INPUT_BIT(ABI_INPUT_GROUP_ID_X))

typedef vec(ir_inst *) abi_inst_vec;

typedef struct abi_node abi_node;
typedef vec(abi_node *) abi_node_vec;

typedef struct abi_site {
  ir_inst *inst;
  abi_node *callee;  /* null if indirect */
  abi_inputs wanted; /* what the callee may read */
} abi_site;

/* A function in the call graph. */
struct abi_node {
  ir_function *f;
  vec(abi_site) sites;
  abi_inst_vec returns;
  abi_inst_vec queries; /* all else that reads an input: IR_INPUT, IR_VA_START, some casts and calls */
  abi_inst_vec local_addresses;
  uint32_t exit_count; /* blocks without a successor */
  abi_node_vec callers, callees;
  bool loads_addresses;                   /* it names a variable that starts with an address in it */
  bool is_entry, is_stage, address_taken; /* a stage is an entry that is no kernel */
  /* Inputs, with ids axis by axis. `needs` are certain to be read here or in a direct callee; `wants` adds
   * those that code beyond our sight might read. */
  abi_inputs needs, wants;
  const abi_convention *convention;
  abi_layout *layout;
  uint32_t lds_bytes, gds_bytes; /* of a kernel; for a callee, the most among the kernels that reach it */
  bool uses_dynamic_lds;
  uint32_t kernel_id;
  uint32_t visit; /* for graph walks */
};

typedef struct abi_graph {
  abi_module *m;
  ir_module *module;
  arena *scratch;
  abi_node *nodes; /* by symbol; `f` is null for a variable */
  /* Stands for the target of every indirect call: its callees are the functions whose address is taken. */
  abi_node anyone;
  vec(ir_symbol *) holders; /* the variables whose initial bytes have an address in LDS or GDS */
} abi_graph;

static inline void abi_turn_to(const abi_graph *g, const abi_node *node) {
  g->m->job->function = node->f->name;
  g->m->wave_size = node->f->wave_size;
}

#define abi_each_node(node, graph)                                                                           \
  for (abi_node *node = (graph)->nodes; node != (graph)->nodes + (graph)->module->symbols.count; node++)

static inline bool abi_has_body(const abi_node *node) { return node->f && node->f->blocks.count; }

static inline bool abi_is_in_group_memory(const ir_symbol *symbol) {
  return !symbol->function && (symbol->space == IR_SPACE_LOCAL || symbol->space == IR_SPACE_REGION);
}

void abi_survey(abi_graph *g);
/* Places local and region variables, and replaces their symbols by constants. */
void abi_lay_out_lds(abi_graph *g);
/* Gives each function and each call a layout. */
void abi_assign_layouts(abi_graph *g);

/* What an instruction among a node's queries reads. */
typedef struct abi_query {
  const char *name;
  abi_input input;         /* ABI_INPUT_COUNT if it needs none */
  const abi_hidden *field; /* to load from that input, or null if it is the input itself */
} abi_query;

/* The name behind "wk.input." if the instruction calls such a declaration, else null. */
const char *abi_custom_input_name(const ir_function *f, const ir_inst *call);
abi_query abi_resolve_query(const abi_module *m, const abi_node *node, const ir_inst *inst);

/* Whether the cast needs an aperture that the chip has no register for, and where that is to be found. */
bool abi_cast_needs_aperture(const abi_module *m, unsigned from, unsigned to);
abi_query abi_aperture_query(const abi_module *m, unsigned space);

/* The rewriting of one function. */
typedef struct abi_lowering {
  const abi_module *m;
  abi_node *node;
  ir_function *f;
  ir_builder entry; /* behind the parameters, and in front of all of the function's own code */
  ir_value inputs[ABI_INPUT_COUNT]; /* each 0 until it is known */
  ir_value result_address, variadic_list;
  bool overwrites_incoming;
} abi_lowering;

/* These put a new IR_PARAMS in place of `old`, and give the old results their values. */
void abi_lower_kernel_entry(abi_lowering *l, const ir_inst *old);
void abi_lower_function_entry(abi_lowering *l, const ir_inst *old);
/* Its value, made at the entry; 0 if the function does not receive it. */
ir_value abi_input_value(abi_lowering *l, abi_input input);
ir_value abi_cast_space(abi_lowering *l, ir_builder *b, ir_value address, unsigned from, unsigned to);
void abi_lower_queries(abi_lowering *l);
/* Turns the musttail calls that a function makes of itself into a loop, which lanes can leave one by one. */
void abi_loop_self_calls(ir_function *f);
/* Clears `tail` wherever a jump would not be right. */
void abi_choose_tail_calls(abi_lowering *l);
void abi_lower_call(abi_lowering *l, const abi_site *site);
void abi_lower_return(abi_lowering *l, ir_inst *old);

/* Moving bits between values, places and memory. */

ir_value abi_extract(ir_builder *b, ir_value from, unsigned offset, unsigned bits);
/* Gives the contents of each place of `transfer`. `leaves[i]` are the leaves that the pieces of its value
 * number i come from, or null for a value that is not passed; a place that gets nothing is 0. */
ir_value *abi_pack(ir_builder *b, const abi_transfer *transfer, const ir_value *const *leaves);
/* Leaf number `leaf` of a value. `*piece` moves through the value's pieces as the leaves are asked for in
 * order. A place's contents may be narrower than a dword. */
ir_value abi_unpack(ir_builder *b, const abi_transfer *transfer, const abi_value *value,
                    const ir_value *places, uint32_t *piece, uint32_t leaf, const ir_type *type);

/* Memory at `address` + `offset`, where `address` is aligned to `align`. */
typedef struct abi_location {
  ir_value address;
  uint32_t offset, align;
  uint8_t space, flags;
} abi_location;

ir_memory abi_memory_at(abi_location at, uint32_t offset);
abi_location abi_new_slot(ir_builder *b, uint32_t size, uint32_t align);
ir_value abi_address_of(ir_builder *b, abi_location at);
void abi_store_value(ir_builder *b, abi_location at, const ir_type *type, const ir_value *leaves);
ir_value abi_load_leaf(ir_builder *b, abi_location at, const ir_leaf *leaf);
void abi_copy_bytes(ir_builder *b, abi_location to, abi_location from, uint32_t size);

#endif
