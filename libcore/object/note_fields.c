#include "object/note_fields.h"

#define FIELD(record, key, type, required, member)                                                           \
  {key, sizeof(key) - 1, NOTE_##type, required, offsetof(record, member)}

const note_field note_argument_fields[] = {
    FIELD(object_argument, ".access", STRING, false, access),
    FIELD(object_argument, ".actual_access", STRING, false, actual_access),
    FIELD(object_argument, ".address_space", STRING, false, address_space),
    FIELD(object_argument, ".is_const", BOOLEAN, false, is_const),
    FIELD(object_argument, ".is_pipe", BOOLEAN, false, is_pipe),
    FIELD(object_argument, ".is_restrict", BOOLEAN, false, is_restrict),
    FIELD(object_argument, ".is_volatile", BOOLEAN, false, is_volatile),
    FIELD(object_argument, ".name", STRING, false, name),
    FIELD(object_argument, ".offset", NUMBER, true, offset),
    FIELD(object_argument, ".pointee_align", NUMBER, false, pointee_align),
    FIELD(object_argument, ".size", NUMBER, true, size),
    FIELD(object_argument, ".type_name", STRING, false, type_name),
    FIELD(object_argument, ".value_kind", STRING, true, kind),
    {0},
};

const note_field note_kernel_fields[] = {
    FIELD(object_function, ".agpr_count", NUMBER, false, agprs),
    FIELD(object_function, ".group_segment_fixed_size", NUMBER, true, total.lds_bytes),
    FIELD(object_function, ".kernarg_segment_align", NUMBER, true, kernarg_align),
    FIELD(object_function, ".kernarg_segment_size", NUMBER, true, kernarg_size),
    FIELD(object_function, ".kind", STRING, false, kind),
    FIELD(object_function, ".language", STRING, false, language),
    FIELD(object_function, ".language_version", PAIR, false, language_version),
    FIELD(object_function, ".max_flat_workgroup_size", NUMBER, true, max_group_size),
    FIELD(object_function, ".private_segment_fixed_size", NUMBER, true, total.stack_bytes),
    FIELD(object_function, ".reqd_workgroup_size", TRIPLE, false, required_group_size),
    FIELD(object_function, ".sgpr_spill_count", NUMBER, true, sgpr_spills),
    FIELD(object_function, ".uniform_work_group_size", FLAG, false, uniform_groups),
    FIELD(object_function, ".vec_type_hint", STRING, false, vector_type_hint),
    FIELD(object_function, ".vgpr_count", NUMBER, true, total.vgprs),
    FIELD(object_function, ".vgpr_spill_count", NUMBER, true, vgpr_spills),
    FIELD(object_function, ".wavefront_size", NUMBER, true, wave_size),
    FIELD(object_function, ".workgroup_size_hint", TRIPLE, false, group_size_hint),
    {0},
};

const note_field note_function_fields[] = {
    FIELD(object_function, "described", BOOLEAN, false, described),
    FIELD(object_function, "wave", NUMBER, true, wave_size),
    FIELD(object_function, "stage", NUMBER, false, stage),
    FIELD(object_function, "layout", STRING, false, layout.text),
    FIELD(object_function, "hash", WIDE, false, layout.hash),
    FIELD(object_function, "preserved", REGSET, false, layout.preserved),
    FIELD(object_function, "vgprs", NUMBER, false, own.vgprs),
    FIELD(object_function, "agprs", NUMBER, false, own.agprs),
    FIELD(object_function, "sgprs", NUMBER, false, own.sgprs),
    FIELD(object_function, "stack", NUMBER, false, own.stack_bytes),
    FIELD(object_function, "lds", NUMBER, false, own.lds_bytes),
    FIELD(object_function, "vcc", BOOLEAN, false, own.uses_vcc),
    FIELD(object_function, "flat_scratch", BOOLEAN, false, own.uses_flat_scratch),
    FIELD(object_function, "dynamic_stack", BOOLEAN, false, own.dynamic_stack),
    FIELD(object_function, "calls_indirectly", BOOLEAN, false, calls_indirectly),
    FIELD(object_function, "vgpr_spills", NUMBER, false, vgpr_spills),
    FIELD(object_function, "sgpr_spills", NUMBER, false, sgpr_spills),
    {0},
};

const note_field note_input_fields[] = {
    FIELD(object_input, "name", STRING, true, name),
    FIELD(object_input, "register", NUMBER, true, reg),
    FIELD(object_input, "dwords", NUMBER, true, dwords),
    {0},
};

const note_field note_annotation_fields[] = {
    FIELD(object_annotation, "at", NUMBER, false, offset),
    FIELD(object_annotation, "file", STRING, false, file),
    FIELD(object_annotation, "line", NUMBER, false, line),
    FIELD(object_annotation, "vgprs", NUMBER, false, live_vgprs),
    FIELD(object_annotation, "sgprs", NUMBER, false, live_sgprs),
    {0},
};
