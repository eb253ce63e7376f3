/* The memory model, after the code sequences in LLVM's AMDGPUUsage. A release waits for what came before,
 * and writes back the caches that lie within its scope. An acquire waits for its own access, and
 * invalidates those caches. */
#include "gcn/memory_model.h"

/* A fence in the local space orders that alone. */
static bool may_be_global(ir_memory memory, gcn_access access) {
  return (access == GCN_FENCE && memory.space != IR_SPACE_LOCAL) || memory.space == IR_SPACE_FLAT ||
         memory.space == IR_SPACE_GLOBAL || memory.space == IR_SPACE_CONSTANT;
}

static bool may_be_local(ir_memory memory) {
  return memory.space == IR_SPACE_FLAT || memory.space == IR_SPACE_LOCAL || memory.space == IR_SPACE_REGION;
}

/* Nothing outside the work-group sees its LDS, and nothing outside the lane its private memory. */
static ir_scope scope_of(ir_memory memory, gcn_access access) {
  if (!memory.ordering) return IR_SCOPE_THREAD;
  if (may_be_global(memory, access)) return memory.scope;
  if (memory.space == IR_SPACE_REGION) return MIN(memory.scope, IR_SCOPE_AGENT);
  return may_be_local(memory) ? MIN(memory.scope, IR_SCOPE_GROUP) : IR_SCOPE_THREAD;
}

/* Whether the scope has more than one first-level cache. */
static bool spans_caches(const chip *c, ir_scope scope) {
  return scope > IR_SCOPE_GROUP || (scope == IR_SCOPE_GROUP && chip_has(c, FEATURE_WGP));
}

static uint8_t scope_bits(ir_scope scope) {
  static const uint8_t bits[] = {ISA_SCOPE_CU, ISA_SCOPE_CU, ISA_SCOPE_SE, ISA_SCOPE_DEVICE,
                                 ISA_SCOPE_SYSTEM};
  return bits[scope];
}

static bool is_plain(ir_memory memory, unsigned flag) { return !memory.ordering && (memory.flags & flag); }

static uint8_t hint_and_scope(ir_memory memory, gcn_access access) {
  uint8_t hint = is_plain(memory, IR_NONTEMPORAL) ? ISA_HINT_NT : 0;
  return hint | (is_plain(memory, IR_VOLATILE) ? ISA_SCOPE_SYSTEM : scope_bits(scope_of(memory, access)));
}

/* sc0 and sc1 spell a scope. On an atomic sc0 means that it returns a value, and it runs in L2 anyway. */
static uint8_t scope_in_two_bits(ir_scope scope) {
  static const uint8_t bits[] = {0, 0, ISA_GLC, ISA_SCC, ISA_GLC | ISA_SCC};
  return bits[scope];
}

static uint8_t two_bits_and_hint(ir_memory memory, gcn_access access) {
  ir_scope scope = is_plain(memory, IR_VOLATILE) ? IR_SCOPE_SYSTEM : scope_of(memory, access);
  if (access >= GCN_ATOMIC) return scope == IR_SCOPE_SYSTEM ? ISA_SCC : 0;
  return scope_in_two_bits(scope) |
         (is_plain(memory, IR_NONTEMPORAL) && !is_plain(memory, IR_VOLATILE) ? ISA_SLC : 0);
}

uint8_t gcn_cache_bits(const chip *c, ir_memory memory, gcn_access access) {
  if (chip_has(c, FEATURE_CACHE_SCOPE_BITS)) return two_bits_and_hint(memory, access);
  if (chip_has(c, FEATURE_CACHE_SCOPES)) return hint_and_scope(memory, access);
  uint8_t no_allocate = chip_has(c, FEATURE_DLC_MEANS_NO_ALLOCATE) ? ISA_DLC : 0;
  uint8_t miss_second_level = chip_has(c, FEATURE_DLC) && !no_allocate ? ISA_DLC : 0;
  if (is_plain(memory, IR_VOLATILE))
    return no_allocate | (access == GCN_LOAD ? ISA_GLC | miss_second_level : 0);
  if (is_plain(memory, IR_NONTEMPORAL))
    return ISA_SLC | no_allocate | (access == GCN_STORE || !chip_has(c, FEATURE_DLC) ? ISA_GLC : 0);
  ir_scope scope = scope_of(memory, access);
  if (access != GCN_LOAD || !spans_caches(c, scope)) return 0;
  return ISA_GLC | (scope > IR_SCOPE_GROUP ? miss_second_level : 0);
}

static bool orders_global(ir_memory memory, gcn_access access) {
  return may_be_global(memory, access) || (access != GCN_FENCE && !(memory.flags & IR_ONE_SPACE));
}

static void wait_for(gcn_stream *s, unsigned kinds) {
  if (kinds) gcn_append_wait(s, kinds);
}

/* The instruction that makes dirty lines visible to the scope, if any level within it holds some. */
static isa_op write_back_for(const chip *c, ir_scope scope) {
  if (scope < (chip_has(c, FEATURE_CACHE_SCOPE_BITS) ? IR_SCOPE_AGENT : IR_SCOPE_SYSTEM)) return ISA_INVALID;
  return isa_has(c, ISA_GLOBAL_WB)     ? ISA_GLOBAL_WB
         : isa_has(c, ISA_BUFFER_WBL2) ? ISA_BUFFER_WBL2
                                       : ISA_INVALID;
}

static uint8_t cache_operation_scope(const chip *c, ir_scope scope) {
  if (chip_has(c, FEATURE_CACHE_SCOPES)) return scope_bits(scope);
  return chip_has(c, FEATURE_CACHE_SCOPE_BITS) ? scope_in_two_bits(scope) : ISA_GLC;
}

void gcn_order_before(gcn_stream *s, ir_memory memory, gcn_access access) {
  ir_scope scope = scope_of(memory, access);
  bool releases = access != GCN_LOAD && memory.ordering >= IR_RELEASE;
  if (scope < IR_SCOPE_GROUP || (!releases && memory.ordering != IR_SEQ_CST && access != GCN_FENCE)) return;
  bool is_global = orders_global(memory, access) && spans_caches(s->chip, scope);
  unsigned kinds =
      (is_global ? GCN_WAIT_LOADS | GCN_WAIT_STORES : 0) | (memory.flags & IR_ONE_SPACE ? 0 : GCN_WAIT_LDS);
  isa_op write_back = releases && is_global ? write_back_for(s->chip, scope) : ISA_INVALID;
  if (write_back != ISA_INVALID) {
    gcn_append(s, write_back)->cache = cache_operation_scope(s->chip, scope);
    wait_for(s, GCN_WAIT_STORES | GCN_WAIT_ALWAYS);
  }
  wait_for(s, kinds);
}

static void invalidate(gcn_stream *s, ir_scope scope) {
  if (chip_has(s->chip, FEATURE_CACHE_SCOPES)) {
    gcn_append(s, ISA_GLOBAL_INV)->cache = scope_bits(scope);
  } else if (chip_has(s->chip, FEATURE_CACHE_SCOPE_BITS)) {
    gcn_append(s, ISA_BUFFER_INV)->cache = scope_in_two_bits(scope);
  } else if (isa_has(s->chip, ISA_BUFFER_GL0_INV)) {
    if (scope > IR_SCOPE_GROUP) gcn_append(s, ISA_BUFFER_GL1_INV);
    gcn_append(s, ISA_BUFFER_GL0_INV);
  } else {
    if (scope == IR_SCOPE_SYSTEM && isa_has(s->chip, ISA_BUFFER_INVL2)) gcn_append(s, ISA_BUFFER_INVL2);
    bool has_volatile_lines = s->c->os == TARGET_OS_AMDHSA && isa_has(s->chip, ISA_BUFFER_WBINVL1_VOL);
    gcn_append(s, has_volatile_lines ? ISA_BUFFER_WBINVL1_VOL : ISA_BUFFER_WBINVL1);
  }
}

void gcn_order_after(gcn_stream *s, ir_memory memory, gcn_access access) {
  unsigned own_kind = access == GCN_LOAD || access == GCN_RETURNING_ATOMIC ? GCN_WAIT_LOADS : GCN_WAIT_STORES;
  if (is_plain(memory, IR_VOLATILE) && memory.space != IR_SPACE_LOCAL) wait_for(s, own_kind);
  ir_scope scope = scope_of(memory, access);
  bool acquires = access != GCN_STORE && (memory.ordering == IR_ACQUIRE || memory.ordering >= IR_ACQ_REL);
  if (scope < IR_SCOPE_GROUP || !acquires) return;
  bool is_far = spans_caches(s->chip, scope);
  bool waits_for_lds = may_be_local(memory) && !(memory.flags & IR_ONE_SPACE);
  if (access != GCN_FENCE)
    wait_for(s,
             (is_far && may_be_global(memory, access) ? own_kind : 0) | (waits_for_lds ? GCN_WAIT_LDS : 0));
  if (is_far && orders_global(memory, access)) invalidate(s, scope);
}
