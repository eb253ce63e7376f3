/* What is generated for the reader: names from SPIR-V's grammar, and the facts of targets/gcn/stages.lua. */
#ifndef WK_SPIRV_TABLES_H
#define WK_SPIRV_TABLES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct spirv_word {
  uint32_t number;
  const char *name;
} spirv_word;

/* In the order of their numbers. */
typedef struct spirv_words {
  const spirv_word *at;
  uint32_t count;
} spirv_words;

/* By opcode, how many ids come before the operands: none, the result, or its type and the result. */
extern const uint8_t spirv_head_ids[];
extern const uint32_t spirv_head_count;

extern const spirv_words spirv_opcodes, spirv_builtins, spirv_capabilities, spirv_models, spirv_image_formats,
    spirv_storage_classes;

typedef struct spirv_chip_facts {
  const char *generation;
  uint8_t user_sgprs;             /* of a graphics stage */
  uint8_t vertex_id, instance_id; /* their VGPRs */
  uint8_t samples_bit;            /* where dword 3 of an image has the logarithm of its samples */
  bool ngg;                       /* there is no vertex stage, and parameters go through a ring in memory */
  bool ring_stores_come_first;    /* they must be complete before the last position is exported */
  bool may_export_no_parameter;
  bool viewport_with_layer;       /* the viewport's index is exported in the high half of the layer */
  bool alpha_follows_red;         /* the export format 32_AR takes alpha in its second channel */
  bool texel_buffers_count_bytes; /* in their descriptor's size */
} spirv_chip_facts;

/* Ends with a null generation. */
extern const spirv_chip_facts spirv_chips[];

#endif
