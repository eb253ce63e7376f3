/* The cache bits, waits and cache operations that give an access its ordering and its scope. */
#ifndef WK_GCN_MEMORY_MODEL_H
#define WK_GCN_MEMORY_MODEL_H

#include "gcn/late/stream.h"

typedef enum gcn_access { GCN_LOAD, GCN_STORE, GCN_ATOMIC, GCN_RETURNING_ATOMIC, GCN_FENCE } gcn_access;

/* For a vector memory instruction. */
uint8_t gcn_cache_bits(const chip *c, ir_memory memory, gcn_access access);
void gcn_order_before(gcn_stream *s, ir_memory memory, gcn_access access);
void gcn_order_after(gcn_stream *s, ir_memory memory, gcn_access access);

#endif
