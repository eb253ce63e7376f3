/* The generated tables of an instruction set, and what the encoder, decoder, printer and parser share.
 *
 * An instruction is encoded in two steps. C turns it into the values of fields, which are the same on every
 * chip; a layout then says where each field's bits go. A set bit that the layout has no place for is an
 * error, so one test checks ranges, alignments and unsupported modifiers alike. */
#ifndef WK_GCN_ISA_TABLES_H
#define WK_GCN_ISA_TABLES_H

#include "gcn/isa/isa.h"

#define LOWEST_BIT(mask) __builtin_ctz(mask)

typedef enum isa_field {
  FIELD_DEF0,
  FIELD_DEF1,
  FIELD_SRC0,
  FIELD_SRC1,
  FIELD_SRC2,
  FIELD_SRC3,
  FIELD_SRC4,
  FIELD_SRC5,
  FIELD_MODIFIERS_DEF,
  FIELD_MODIFIERS0,
  FIELD_MODIFIERS1,
  FIELD_MODIFIERS2,
  FIELD_SELECT_DEF,
  FIELD_SELECT0,
  FIELD_SELECT1,
  FIELD_OP,
  FIELD_DUAL_OP,
  FIELD_IMM,
  FIELD_OMOD,
  FIELD_OFFSET,
  FIELD_FLAGS,
  FIELD_CACHE,
  FIELD_SWITCHES,
  FIELD_MARKER, /* in place of the first source, to announce an extra word */
  /* No layout has fields of more than one of the following groups, so they share numbers. */
  FIELD_CONTROL,
  FIELD_ROW_MASK,
  FIELD_BANK_MASK,

  FIELD_DMASK = FIELD_CONTROL,
  FIELD_DIM,
  FIELD_MORE_ADDRESSES, /* a byte each */
  FIELD_ADDRESS_WORDS,

  FIELD_ATTRIBUTE = FIELD_CONTROL,
  FIELD_CHANNEL,
  FIELD_WAIT_VDST,
  FIELD_WAIT_VSRC,

  FIELD_CBSZ = FIELD_CONTROL,
  FIELD_ABID,
  FIELD_BLGP,

  FIELD_WAIT_EXP = FIELD_CONTROL,
  FIELD_ENABLE = FIELD_CONTROL,

  FIELD_COUNT = FIELD_CONTROL + 4
} isa_field;

/* Bits that follow from the operands. */
enum isa_switch {
  SWITCH_HAS_OFFSET = 1 << 0,
  SWITCH_HAS_SOFFSET = 1 << 1,
  SWITCH_HAS_ADDRESS = 1 << 2,
  SWITCH_HAS_DEF = 1 << 3,
  SWITCH_AGPR_DATA = 1 << 4,
  SWITCH_AGPR_SRC0 = 1 << 5,
  SWITCH_AGPR_SRC1 = 1 << 6,
};

/* Operand codes that are not registers. */
enum {
  CODE_OFF = 0x7f, /* no scalar address, on chips without a null register */
  CODE_ZERO = 128,
  CODE_MINUS_ONE = 193,
  CODE_DPP8 = 233,
  CODE_DPP8_FETCH_INACTIVE = 234,
  CODE_FIRST_FLOAT = 240,
  CODE_INV_2PI = 248,
  CODE_SDWA = 249,
  CODE_DPP = 250,
  CODE_LITERAL = 255,
  CODE_VGPR0 = 256,
  TRUE16_HIGH = 128, /* in the VGPR number of a short form */
};

/* The bits `mask` of a field, rotated left into a word. */
typedef struct isa_piece {
  uint32_t mask;
  uint8_t field, word, rotation;
} isa_piece;

enum { LAYOUT_MAX_WORDS = 3 };

typedef struct isa_layout {
  uint32_t masks[FIELD_COUNT];      /* the bits of each field that have a place */
  uint32_t blank[LAYOUT_MAX_WORDS]; /* the words when every field is zero; pieces are xor-ed in */
  uint32_t used[LAYOUT_MAX_WORDS];  /* the bits that may differ from blank */
  uint8_t word_count;
  bool literal_offset; /* a scalar load's offset may follow as a literal */
  uint8_t piece_count;
  uint8_t first_piece[FIELD_COUNT];
  const isa_piece *pieces; /* those of a field are together; an extra one of no field ends them */
} isa_layout;

/* The layout of each form; null for one that is lacking. */
typedef const isa_layout *isa_family[ISA_FORM_COUNT];

enum { SHORTCUT_LANES = ISA_MAX_DEFS + 3, SHORTCUT_LANE_BITS = 12 };
/* A lane holds an operand's code and these. A shortcut takes no operand that lacks the first. */
enum {
  LANE_USUAL = 2 * CODE_VGPR0,
  LANE_WIDE = 4 * CODE_VGPR0,   /* it stands for several dwords, as many as the opcode takes there */
  LANE_ON_BUS = 8 * CODE_VGPR0, /* an SGPR or a literal; cleared before the lanes meet a form */
};
enum { SHORTCUT_SHORT, SHORTCUT_LONG, SHORTCUT_FIRST_HALF, SHORTCUT_SECOND_HALF, SHORTCUT_COUNT };

/* One form of an arithmetic opcode, as a digest of its layout and its operands' places. It applies to a word
 * with a lane for the code of each result and source, and a set bit above them. They fit if, xor-ed with
 * `flips`, they have only bits of `allowed`; so nothing fits the zeros that stand for a missing form. */
typedef struct isa_shortcut {
  uint64_t flips, allowed;
  uint64_t blank;
  uint8_t shifts[SHORTCUT_LANES], number_shift;
  uint8_t word_count;
  uint8_t neg_shift, abs_shift; /* of the first source's bit, which the others' follow */
  uint8_t signed_sources;       /* a bit for each source that takes those two */
} isa_shortcut;

extern const isa_shortcut isa_shortcuts[][SHORTCUT_COUNT];

typedef struct isa_opcode {
  uint16_t number, long_number;
  uint16_t mnemonic; /* in isa_names */
  uint8_t family;    /* 0 has no forms */
  uint8_t dual_number;
  uint16_t forms;     /* a bit for each isa_form that the family has */
  bool leads_dual;    /* its dual_number fits the first half's field */
  uint16_t shortcuts; /* in isa_shortcuts; 0 has none */
} isa_opcode;

typedef struct isa_decoder {
  uint32_t mask, value; /* of the first word */
  uint16_t op_count;
  uint8_t form;
  const isa_layout *layout; /* good for reading the opcode's number and the marker */
  const uint16_t *ops;
} isa_decoder;

typedef struct syntax_name {
  const char *name; /* null ends a list */
  uint32_t value;
} syntax_name;

struct isa_set {
  const isa_opcode *opcodes;
  const isa_family *families;
  const isa_decoder *decoders; /* the first that matches wins */
  uint8_t decoder_count;
  uint8_t first_decoder[512]; /* that can match, by the top nine bits */
  /* For scalar registers. Each entry is one more than its value, and 0 if the set has no such register. */
  uint8_t code_of_register[256], register_of_code[256];
  uint16_t lane_of_register[REG_AGPR0 + 1]; /* for the shortcuts; 0 for one that they do not take */
  uint16_t waitcnt_masks[3];                /* vm, exp, lgkm */
  const syntax_name *hardware_registers, *messages, *operation_messages, *buffer_formats;
};

/* The opcodes' own names, in their order, and then the other mnemonics. */
extern const char *const isa_names[];

/* Every name that an opcode has on any chip, sorted by name. */
typedef struct isa_spelling {
  uint16_t name, op;
} isa_spelling;

extern const isa_spelling isa_spellings[];
extern const unsigned isa_spelling_count;

static inline const isa_layout *isa_layout_of(const chip *c, isa_op op, isa_form form) {
  return c->isa->families[c->isa->opcodes[op].family][form];
}

static inline bool isa_is_short_form(isa_form form) {
  return form == ISA_E32 || form == ISA_SDWA || form == ISA_DPP || form == ISA_DPP8 || form == ISA_DUAL;
}

static inline bool isa_is_long_form(isa_form form) {
  return form == ISA_E64 || form == ISA_E64_DPP || form == ISA_E64_DPP8;
}

static inline bool isa_is_memory(const isa_info *info) { return info->format >= ISA_SMEM; }

static inline bool isa_is_tied_source(const isa_info *info, unsigned index) {
  return (info->traits & ISA_TIED) && index + 1 == info->src_count;
}

/* The K of fmamk has no field, and the addend takes the second source's. */
static inline unsigned isa_field_of_source(const isa_info *info, unsigned index) {
  return FIELD_SRC0 + (index == 2 && info->srcs[1].places == ISA_IN_LITERAL ? 1 : index);
}

/* Whether the result is named at all: a v_cmpx may write exec alone. */
static inline bool isa_names_result(const chip *c, const isa_info *info) {
  bool exec_only = info->format == ISA_VOPC && (info->traits & ISA_WRITES_EXEC);
  return info->def_count && (!exec_only || chip_has(c, FEATURE_CMPX_WRITES_MASK));
}

/* The source that the hardware has in place `index`, and the other way round. */
static inline unsigned isa_hardware_source(const chip *c, const isa_info *info, unsigned index) {
  bool swapped = info->format == ISA_DS && (info->traits & ISA_COMPARE_SWAP) && index >= ISA_DATA;
  return swapped && chip_has(c, FEATURE_DS_COMPARE_FIRST) ? ISA_DATA + ISA_DATA2 - index : index;
}

/* An atomic whose one opcode returns a value or not as a cache bit says. */
static inline bool isa_may_return(const isa_info *info) {
  return (info->traits & ISA_ATOMIC) && info->format != ISA_DS;
}

static inline bool isa_returns_in_data(const isa_info *info) {
  return (info->traits & ISA_ATOMIC) && (info->format == ISA_SMEM || info->format >= ISA_MUBUF);
}

static inline uint32_t rotate_left(uint32_t word, unsigned count) {
  return word << (count & 31) | word >> (-count & 31);
}

/* The sources that op_sel and its like have an entry for. */
static inline unsigned isa_selectable_sources(const isa_info *info) {
  unsigned count = info->src_count - (info->traits & ISA_TIED ? 1U : 0U);
  return count && info->srcs[count - 1].type == ISA_MASK ? count - 1 : count;
}

bool isa_offset_is_signed(const chip *c, const isa_info *info);
bool isa_dpp_control_exists(const chip *c, unsigned control);

/* CODE_LITERAL if the constant is not inline. */
unsigned isa_inline_code(const chip *c, isa_type type, uint64_t bits);
/* False if the code is not that of an inline constant. */
bool isa_inline_value(const chip *c, isa_type type, unsigned code, uint64_t *bits);
uint32_t isa_literal_of(isa_type type, uint64_t bits);
uint64_t isa_value_of_literal(isa_type type, uint32_t literal);

/* The form that isa_try_encode takes for an instruction. */
isa_form isa_resolved_form(const chip *c, const isa_inst *inst);
/* Null, or why the hardware cannot read the instruction's sources together. */
const char *isa_check_ports(const chip *c, const isa_inst *inst, bool has_literal);

/* An image address as the encoding has it: runs of consecutive VGPRs, each an operand in assembly text. */
typedef struct isa_address_runs {
  unsigned count;
  uint8_t dwords[ISA_MAX_IMAGE_ADDRESSES];
} isa_address_runs;

isa_address_runs isa_image_runs(const chip *c, const isa_inst *inst);

#endif
