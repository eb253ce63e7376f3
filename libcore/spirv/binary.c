#include "spirv/binary.h"

#include <stdarg.h>
#include <stdio.h>

#include "spirv/spirv.h"

enum { HEADER_WORDS = 5, NEWEST_VERSION = 0x10600, MOST_BYTES = 1 << 28 };

static const spirv_word *find_word(const spirv_words *words, uint32_t number) {
  /* No row is behind the place of its number, and none is further before it than the row there says. */
  uint32_t last = MIN(words->count - 1, number),
           gap = words->at[last].number - MIN(words->at[last].number, number);
  uint32_t low = last - MIN(last, gap), high = last + 1;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (words->at[middle].number == number) return &words->at[middle];
    if (words->at[middle].number < number)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

const char *spirv_spell(job *j, const spirv_words *words, uint32_t number) {
  const spirv_word *word = find_word(words, number);
  return word ? word->name : arena_format(&j->arena, "number %u", number);
}

void spirv_fail_at(const spirv_binary *m, const spirv_inst *inst, const char *format, ...) {
  char cause[JOB_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  const spirv_word *opcode = find_word(&spirv_opcodes, inst->op);
  if (opcode) job_fail(m->job, "%s at byte %u: %s", opcode->name, 4 * inst->start, cause);
  job_fail(m->job, "opcode %u at byte %u: %s", inst->op, 4 * inst->start, cause);
}

spirv_inst spirv_decode(const spirv_binary *m, uint32_t start) {
  if (start >= m->word_count) job_fail(m->job, "the SPIR-V is cut short at byte %u", 4 * start);
  const uint32_t *words = m->words + start;
  uint32_t length = words[0] >> SpvWordCountShift;
  spirv_inst inst = {.start = start, .end = start + length, .op = words[0] & SpvOpCodeMask};
  uint32_t head = 1U + (inst.op < spirv_head_count ? spirv_head_ids[inst.op] : 0);
  if (length < head) spirv_fail_at(m, &inst, "it has too few words");
  if (inst.end > m->word_count) spirv_fail_at(m, &inst, "the SPIR-V is cut short");
  inst.type = head == 3 ? words[1] : 0;
  inst.result = head > 1 ? words[head - 1] : 0;
  inst.operands = words + head;
  inst.count = length - head;
  return inst;
}

const char *spirv_string(const spirv_binary *m, const spirv_inst *inst, uint32_t i) {
  spirv_operand(m, inst, i);
  const char *text = (const char *)(inst->operands + i);
  if (!memchr(text, 0, 4 * (size_t)(inst->count - i))) spirv_fail_at(m, inst, "its string has no end");
  return text;
}

const char *spirv_name(const spirv_binary *m, uint32_t id) {
  const char *name =
      id < m->bound && m->ids[id].named_at ? (const char *)(m->words + m->ids[id].named_at) : "";
  return *name ? name : NULL;
}

/* The others imply ShaderNonUniform. */
static bool allows_non_uniform(uint32_t capability) {
  return capability == SpvCapabilityShaderNonUniform ||
         (capability >= SpvCapabilityUniformBufferArrayNonUniformIndexing &&
          capability <= SpvCapabilityStorageTexelBufferArrayNonUniformIndexing);
}

static bool is_supported(uint32_t capability) {
  switch (capability) {
  case SpvCapabilityMatrix:
  case SpvCapabilityShader:
  case SpvCapabilityGeometry: /* a fragment shader needs these for the primitive's id and the layer */
  case SpvCapabilityTessellation:
  case SpvCapabilityFloat16:
  case SpvCapabilityFloat64:
  case SpvCapabilityInt64:
  case SpvCapabilityInt64Atomics:
  case SpvCapabilityInt16:
  case SpvCapabilityInt8:
  case SpvCapabilityImageGatherExtended:
  case SpvCapabilityStorageImageMultisample:
  case SpvCapabilityUniformBufferArrayDynamicIndexing:
  case SpvCapabilitySampledImageArrayDynamicIndexing:
  case SpvCapabilityStorageBufferArrayDynamicIndexing:
  case SpvCapabilityStorageImageArrayDynamicIndexing:
  case SpvCapabilityClipDistance:
  case SpvCapabilityCullDistance:
  case SpvCapabilityImageCubeArray:
  case SpvCapabilitySampleRateShading:
  case SpvCapabilityInputAttachment:
  case SpvCapabilitySparseResidency:
  case SpvCapabilityMinLod:
  case SpvCapabilitySampled1D:
  case SpvCapabilityImage1D:
  case SpvCapabilitySampledCubeArray:
  case SpvCapabilitySampledBuffer:
  case SpvCapabilityImageBuffer:
  case SpvCapabilityImageMSArray:
  case SpvCapabilityStorageImageExtendedFormats:
  case SpvCapabilityImageQuery:
  case SpvCapabilityDerivativeControl:
  case SpvCapabilityInterpolationFunction:
  case SpvCapabilityStorageImageReadWithoutFormat:
  case SpvCapabilityStorageImageWriteWithoutFormat:
  case SpvCapabilityMultiViewport:
  case SpvCapabilityShaderLayer:
  case SpvCapabilityShaderViewportIndex:
  case SpvCapabilityShaderViewportIndexLayerEXT:
  case SpvCapabilityDrawParameters:
  case SpvCapabilityStorageBuffer16BitAccess:
  case SpvCapabilityUniformAndStorageBuffer16BitAccess:
  case SpvCapabilityStoragePushConstant16:
  case SpvCapabilityStorageInputOutput16:
  case SpvCapabilityStorageBuffer8BitAccess:
  case SpvCapabilityUniformAndStorageBuffer8BitAccess:
  case SpvCapabilityStoragePushConstant8:
  case SpvCapabilityDeviceGroup:
  case SpvCapabilityMultiView:
  case SpvCapabilityVariablePointersStorageBuffer:
  case SpvCapabilityVariablePointers:
  case SpvCapabilityDenormPreserve:
  case SpvCapabilityDenormFlushToZero:
  case SpvCapabilitySignedZeroInfNanPreserve:
  case SpvCapabilityRoundingModeRTE:
  case SpvCapabilityStencilExportEXT:
  case SpvCapabilityVulkanMemoryModel:
  case SpvCapabilityVulkanMemoryModelDeviceScope:
  case SpvCapabilityPhysicalStorageBufferAddresses:
  case SpvCapabilityDemoteToHelperInvocation:
  case SpvCapabilityDotProduct:
  case SpvCapabilityDotProductInputAll:
  case SpvCapabilityDotProductInput4x8Bit:
  case SpvCapabilityDotProductInput4x8BitPacked:
  case SpvCapabilityAtomicFloat32AddEXT:
  case SpvCapabilityAtomicFloat64AddEXT:
  case SpvCapabilityAtomicFloat32MinMaxEXT:
  case SpvCapabilityAtomicFloat64MinMaxEXT: return true;
  default:
    return (capability >= SpvCapabilityGroupNonUniform && capability <= SpvCapabilityGroupNonUniformQuad) ||
           (capability >= SpvCapabilityShaderNonUniform &&
            capability <= SpvCapabilityStorageTexelBufferArrayNonUniformIndexing);
  }
}

static void check_header(job *j, const uint32_t *words, size_t size) {
  if (size >= 4 && words[0] != SpvMagicNumber) job_fail(j, "the SPIR-V is byte-swapped at byte 0");
  if (size < 4 * (size_t)HEADER_WORDS || size % 4) job_fail(j, "the SPIR-V is cut short at byte %zu", size);
  if (size > MOST_BYTES) job_fail(j, "the SPIR-V has more than %d bytes", MOST_BYTES);
  if (words[1] < 0x10000 || words[1] > NEWEST_VERSION)
    job_fail(j, "SPIR-V version %u.%u, at byte 4, is not supported", words[1] >> 16, words[1] >> 8 & 0xff);
}

/* One that is newer than the grammar comes from one of the extensions, which follow the capabilities. */
static _Noreturn void refuse_capability(const spirv_binary *m, const spirv_inst *capability) {
  enum { MOST_NAMED = 8 };
  uint32_t number = capability->operands[0], named = 0;
  const char *extensions = "";
  for (spirv_inst inst = *capability; !find_word(&spirv_capabilities, number) && named < MOST_NAMED;) {
    inst = spirv_decode(m, inst.end);
    if (inst.op == SpvOpCapability) continue;
    if (inst.op != SpvOpExtension) break;
    extensions = arena_format(&m->job->arena, "%s%s%.100s", extensions, named++ ? " or " : " of ",
                              spirv_string(m, &inst, 0));
  }
  spirv_fail_at(m, capability, "the capability %s%s is not supported",
                spirv_spell(m->job, &spirv_capabilities, number), extensions);
}

/* What makes the whole module useless is found first, and the ids are counted. */
static void check_outline(spirv_binary *m) {
  SpvOp last = SpvOpNop;
  for (spirv_inst inst = {.end = HEADER_WORDS}; inst.end < m->word_count; last = inst.op) {
    inst = spirv_decode(m, inst.end);
    if (inst.op == SpvOpCapability && !is_supported(spirv_operand(m, &inst, 0))) refuse_capability(m, &inst);
    if (inst.result >= m->words[3] || inst.result > SPIRV_MAX_ID)
      spirv_fail_at(m, &inst, "the id %u is out of bounds", inst.result);
    m->bound = MAX(m->bound, inst.result + 1);
  }
  if (last != SpvOpFunctionEnd && last != SpvOpExtInst && last != SpvOpNoLine && last != SpvOpLine)
    job_fail(m->job, "the SPIR-V is cut short at byte %u", 4 * m->word_count);
}

/* An optimiser may leave the name or the decorations of something that it removed. */
static void add_note(spirv_binary *m, uint32_t id, spirv_note note) {
  if (id >= m->bound) return;
  note.next = m->ids[id].notes;
  m->ids[id].notes = arena_copy(&m->job->arena, &note, sizeof note);
  m->has_invariant |= note.kind == SpvDecorationInvariant;
  m->has_coherent |= note.kind == SpvDecorationCoherent || note.kind == SpvDecorationVolatile;
}

static void decorate(spirv_binary *m, const spirv_inst *inst, bool is_member) {
  uint32_t kind = spirv_operand(m, inst, 1 + is_member);
  if (kind == SPIRV_MEMBER_NAME) return;
  add_note(m, inst->operands[0],
           (spirv_note){.member = is_member ? inst->operands[1] : SPIRV_NO_MEMBER,
                        .kind = kind,
                        .value = inst->count > 2U + is_member ? inst->operands[2 + is_member] : 0});
}

static void decorate_group(spirv_binary *m, const spirv_inst *inst, uint32_t *copies) {
  bool of_members = inst->op == SpvOpGroupMemberDecorate;
  uint32_t group = spirv_operand(m, inst, 0);
  for (uint32_t i = 1; i < inst->count && group < m->bound; i += 1 + of_members) {
    for (const spirv_note *note = m->ids[group].notes; note; note = note->next) {
      if (++*copies > SPIRV_MAX_WORK) spirv_fail_at(m, inst, "there are too many decorations");
      uint32_t member = of_members ? spirv_operand(m, inst, i + 1) : SPIRV_NO_MEMBER;
      if (note->kind != SPIRV_MEMBER_NAME)
        add_note(m, inst->operands[i], (spirv_note){NULL, member, note->kind, note->value});
    }
  }
}

static uint32_t place_of_string(const spirv_binary *m, const spirv_inst *inst, uint32_t i) {
  spirv_string(m, inst, i);
  return inst->end - inst->count + i;
}

static void note_global(spirv_binary *m, const spirv_inst *inst, uint32_t *copies) {
  arena *a = &m->job->arena;
  switch (inst->op) {
  case SpvOpCapability: m->has_non_uniform |= allows_non_uniform(inst->operands[0]); break;
  case SpvOpEntryPoint:
    spirv_string(m, inst, 2);
    if (m->entry_points.count == SPIRV_MAX_ENTRY_POINTS)
      spirv_fail_at(m, inst, "there are more than %d entry points", SPIRV_MAX_ENTRY_POINTS);
    vec_push(a, m->entry_points, inst->start);
    break;
  case SpvOpExecutionMode:
  case SpvOpExecutionModeId: vec_push(a, m->modes, inst->start); break;
  case SpvOpName:
    if (spirv_operand(m, inst, 0) < m->bound)
      m->ids[inst->operands[0]].named_at = place_of_string(m, inst, 1);
    break;
  case SpvOpMemberName: {
    uint32_t place = place_of_string(m, inst, 2);
    add_note(m, inst->operands[0], (spirv_note){NULL, inst->operands[1], SPIRV_MEMBER_NAME, place});
    break;
  }
  case SpvOpDecorate:
  case SpvOpMemberDecorate: decorate(m, inst, inst->op == SpvOpMemberDecorate); break;
  case SpvOpGroupDecorate:
  case SpvOpGroupMemberDecorate: decorate_group(m, inst, copies); break;
  case SpvOpString:
  case SpvOpExtInstImport: spirv_string(m, inst, 0); break;
  case SpvOpNop:
  case SpvOpSource:
  case SpvOpSourceContinued:
  case SpvOpSourceExtension:
  case SpvOpExtension:
  case SpvOpMemoryModel:
  case SpvOpModuleProcessed:
  case SpvOpLine:
  case SpvOpNoLine:
  case SpvOpExtInst:
  case SpvOpDecorationGroup:
  case SpvOpDecorateId:
  case SpvOpDecorateString:
  case SpvOpMemberDecorateString: break;
  default: vec_push(a, m->globals, inst->start);
  }
}

const spirv_binary *spirv_scan(job *j, const uint32_t *words, size_t size) {
  check_header(j, words, size);
  spirv_binary *m = arena_new(&j->arena, spirv_binary, 1);
  *m = (spirv_binary){.job = j, .words = words, .word_count = (uint32_t)(size / 4)};
  check_outline(m);
  m->ids = arena_new(&j->arena, spirv_id, m->bound);
  bool is_in_function = false;
  uint32_t copies = 0;
  for (spirv_inst inst = {.end = HEADER_WORDS}; inst.end < m->word_count;) {
    inst = spirv_decode(m, inst.end);
    if (inst.result && m->ids[inst.result].defined_at)
      spirv_fail_at(m, &inst, "the id %u is defined twice", inst.result);
    if (inst.result) m->ids[inst.result].defined_at = inst.start;
    is_in_function |= inst.op == SpvOpFunction;
    if (!is_in_function) note_global(m, &inst, &copies);
    is_in_function &= inst.op != SpvOpFunctionEnd;
  }
  if (!m->entry_points.count) job_fail(j, "the SPIR-V has no entry point");
  return m;
}

bool spirv_has_magic(const void *bytes, size_t size) {
  return size >= 4 && (!memcmp(bytes, "\x03\x02\x23\x07", 4) || !memcmp(bytes, "\x07\x23\x02\x03", 4));
}

void spirv_check(job *j, const void *bytes, size_t size) {
  spirv_scan(j, arena_copy(&j->arena, bytes, size), size);
}
