/* Types, the text and flat forms, and the verifier. */
#include <stdio.h>

#include "ir/build.h"
#include "ir/flat.h"
#include "ir/type.h"
#include "ir/verify.h"

static const char generic_text[] =
    "wavekiln \"amdgcn-amd-amdhsa\"\n"
    "flag \"version\" = \"600\"\n"
    "\n"
    "function @k external protected align 256: amdgpu_kernel void (ptr addrspace(1) noalias, <2 x half>) {\n"
    "  has ssa\n"
    "  max_group_size 64\n"
    "  group_size 8, 8, 1\n"
    "  entry\n"
    "  flushes_f32\n"
    "  attribute \"noinline\"\n"
    "  param 0 name \"out\" type \"int*\" qualifiers \"\"\n"
    "  stack_slot 16 align 4\n"
    "b0: to b1\n"
    "  %6:64, %7:16, %8:16 = params\n"
    "  %9:64 = symbol @\"a \\22table\\22\" offset -4\n"
    "  %10:32 = slot\n"
    "  memcpy %10, %9, 0x10000:32 memory(private align 4 root 2 distinct) from(constant invariant)\n"
    "  jump\n"
    "b1: from b0, b1 to b1, b2\n"
    "  %11:32 = phi 0x10000:32, %12\n"
    "  %12:32 = add %11, -1:32 nsw at \"k.cl\":3:9\n"
    "  %13:32 = atomic umax %6, %12 memory(global align 4 atomic acq_rel agent volatile) offset 8\n"
    "  %14:1 = fcmp ult %7, %8 nnan\n"
    "  branch %14\n"
    "b2: from b1\n"
    "  %15:32 = image_load %13, %13, %13, %13, %13, %13, %13, %13, undef:32, %12 image(1d dmask 4 lod)\n"
    "  %16:8 = call undef:64, %15, 1:1 callee @f tail as fastcc signext i8 (i32, ..., i1)\n"
    "  intrinsic \"llvm.other\" %16\n"
    "  return\n"
    "}\n"
    "\n"
    "function @f weak: fastcc signext i8 (i32, ...) {\n"
    "  has ssa\n"
    "  max_group_size 1024\n"
    "}\n"
    "\n"
    "function @g external: void (ptr addrspace(5) byval(<{ i8, [3 x { double, bfloat }] }>) align 2, {}) {\n"
    "  has ssa\n"
    "  max_group_size 1024\n"
    "}\n"
    "\n"
    "variable @\"a \\22table\\22\" internal align 8: constant size 9 read_only bytes "
    "\"a\\00\\00\\00\\00\\00\\00\\00\\FF\"\n"
    "  reference 8 at 1 = @f offset 4\n"
    "alias @other external hidden = @k\n";

static const char machine_text[] =
    "wavekiln\n"
    "\n"
    "function @f external: void () {\n"
    "  has uniformity machine_ops exec_masks\n"
    "  max_group_size 1024\n"
    "b0: to b2 linear_to b1, b2 diverges\n"
    "  %1:64:scalar[s4], _:32[r253]!fixed = s_mine _:64[r126]!fixed payload 0x1200000034\n"
    "b1: linear_from b0 linear_to b2\n"
    "  %2:32:vector*[v7]!kill = op300 %1[s4]!tied!neg, 5:32!vector must_stay\n"
    "b2: from b0 linear_from b0, b1 waits\n"
    "  %3:64:scalar = phi %1, 0:64\n"
    "}\n";

static const char *name_op(const void *context, unsigned op) {
  return op == IR_FIRST_MACHINE_OP ? context : NULL;
}

static const ir_dialect dialect = {name_op, "s_mine", IR_FIRST_MACHINE_OP + 2};

static ir_module *parse(job *j, const char *text) { return ir_parse(j, "t", text, strlen(text), &dialect); }

static void require_text(job *j, const ir_module *module, const char *text) {
  ir_verify_module(module, &dialect);
  buffer printed = {.arena = &j->arena};
  ir_print_module(&printed, module, &dialect);
  if (strcmp(printed.bytes, text)) job_fail(j, "printed as\n%s", printed.bytes);
}

static buffer flat_example(job *j) {
  buffer flat = {.arena = &j->arena};
  ir_flat_write(&flat, parse(j, generic_text));
  return flat;
}

static void round_trips(job *j, void *data) {
  (void)data;
  require_text(j, parse(j, generic_text), generic_text);
  require_text(j, parse(j, machine_text), machine_text);
  buffer flat = flat_example(j);
  ir_module *copy = ir_flat_read(j, flat.bytes, flat.size);
  memset(flat.bytes, 0, flat.size);
  require_text(j, copy, generic_text);
}

/* Whatever a reader lets through must be fit to verify and to print. */
typedef struct damaged {
  buffer input;
  bool is_text, was_read;
} damaged;

static void read_damaged(job *j, void *data) {
  damaged *d = data;
  ir_module *module = d->is_text ? ir_parse(j, "t", d->input.bytes, d->input.size, NULL)
                                 : ir_flat_read(j, d->input.bytes, d->input.size);
  d->was_read = true;
  ir_verify_module(module, NULL);
  ir_print_module(&(buffer){.arena = &j->arena}, module, NULL);
}

static bool is_refused(job *outer, buffer input, bool is_text) {
  job j;
  job_init(&j, allocator_default());
  damaged d = {input, is_text, false};
  bool finished = job_run(&j, read_damaged, &d);
  job_end(&j);
  if (d.was_read && !finished) job_fail(outer, "let through: %s", j.message);
  return !finished;
}

static void damage(job *j, buffer input, bool is_text) {
  size_t refused = 0;
  for (size_t at = 0; at < input.size; at++) {
    bool cut_is_refused = is_refused(j, (buffer){.bytes = input.bytes, .size = at}, is_text);
    job_check(j, is_text || cut_is_refused);
    for (unsigned bit = 0; bit < 8; bit++) {
      input.bytes[at] ^= 1 << bit;
      refused += is_refused(j, input, is_text);
      input.bytes[at] ^= 1 << bit;
    }
  }
  job_check(j, refused > input.size);
}

static void survives_damage(job *j, void *data) {
  (void)data;
  damage(j, flat_example(j), false);
  const char *const texts[] = {generic_text, machine_text};
  for (size_t i = 0; i < COUNT_OF(texts); i++) {
    buffer text = {.arena = &j->arena};
    buffer_puts(&text, texts[i]);
    damage(j, text, true);
  }
}

static void parse_body(job *j, void *body) {
  parse(j, arena_format(&j->arena, "wavekiln\nfunction @f external: void (i1, i32) {\n%s\n}", (char *)body));
}

static void remove_a_definition(job *j, void *data) {
  (void)data;
  ir_function *f = parse(j, generic_text)->symbols.at[0].function;
  ir_remove(f, f->blocks.at[0]->first->next);
  ir_verify(f, NULL);
}

static void forget_a_use(job *j, void *data) {
  (void)data;
  ir_function *f = parse(j, generic_text)->symbols.at[0].function;
  ir_info(f, 12)->uses--;
  ir_verify(f, NULL);
}

static void bypass_a_dominator(job *j, void *data) {
  (void)data;
  ir_function *f = parse(j, generic_text)->symbols.at[0].function;
  ir_builder b = ir_at_end(f, f->blocks.at[0]);
  ir_remove(f, b.block->last);
  ir_emit(&b, IR_BRANCH, 0, 1, (ir_value[]){ir_const(f, 1, 0)});
  ir_add_edge(f, IR_LOGICAL, b.block, f->blocks.at[2]);
  ir_verify(f, NULL);
}

/* Ends with the layout, or with what is wrong with the type. */
static void describe_type(job *j, void *text) {
  const ir_type *type = ir_type_parse(&j->arena, text);
  buffer out = {.arena = &j->arena};
  ir_type_print(&out, type);
  job_check(j, !strcmp(out.bytes, text) && ir_type_equal(type, ir_type_parse(&j->arena, text)));
  const ir_leaf *last = &ir_type_leaves(&j->arena, type)[type->leaves - 1];
  job_fail(j, "size %u, align %u, stores %u, last leaf at %u.%u", type->size, type->align,
           ir_type_store_size(type), last->offset, last->bit);
}

static void parse_signature(job *j, void *text) {
  buffer out = {.arena = &j->arena};
  ir_signature_print(&out, ir_signature_parse(&j->arena, text));
  job_check(j, !strcmp(out.bytes, text));
}

#define ENTRY "b0:\n%1:1, %2:32 = params\n"
#define FORK "b0: to b1, b2\n%1:1, %2:32 = params\nbranch %1\nb1: from b0 to b2\n%3:32 = abs %2\njump\n"

static const struct example {
  void (*run)(job *j, void *data);
  const char *input;
  const char *message; /* a part of it; null if the run must finish */
} examples[] = {
    {round_trips, "", NULL},
    {survives_damage, "", NULL},
    {parse_body, FORK "b2: from b0, b1\n%4:32 = phi %2, %3\nreturn", NULL},
    {parse_body, FORK "b2: from b1, b0\n%4:32 = phi %2, %3\nreturn", "does not dominate it: %4:32 = phi"},
    {parse_body, FORK "b2: from b0, b1\n%4:32 = abs %3\nreturn",
     "in b2: a source's definition does not dominate"},
    {parse_body, FORK "b2: from b0, b1\n%4:32 = phi %2\nreturn", "a source for each predecessor"},
    {parse_body, FORK "b2: from b0, b1\ntrap\n%4:32 = phi %2, %3\nreturn", "a phi is not first"},
    {parse_body, FORK "b2: from b0\nreturn", "in b1: a successor does not list it"},
    {parse_body, FORK "b2: from b0, b1, b1\nreturn", "a predecessor has no edge to it"},
    {parse_body, "b0: to b1, b1\nbranch 1:1\nb1: from b0, b0\nreturn", "both targets are the same"},
    {parse_body, ENTRY "%3:32 = abs %3\nreturn", "does not dominate"},
    {parse_body, ENTRY "%2:32 = abs 1:32\nreturn", "not this instruction's alone"},
    {parse_body, ENTRY "%3:32 = add %2, %1\nreturn", "the wrong width"},
    {parse_body, ENTRY "%3:64 = shl 1:64, 1:64\nreturn", "the wrong width"},
    {parse_body, ENTRY "%3:1 = fadd %1, %1\nreturn", "the wrong width"},
    {parse_body, ENTRY "%3:1 = load %2\nreturn", "the wrong width"},
    {parse_body, ENTRY "%3:32 = add %2\nreturn", "the wrong number of operands"},
    {parse_body, ENTRY "%3:32 = collect %1, %2\nreturn", "do not add up"},
    {parse_body, ENTRY "%3:32 = zext %2\nreturn", "does not widen"},
    {parse_body, ENTRY "%3:32 = slot\nreturn", "no such slot"},
    {parse_body, ENTRY "return %2", "not the signature's leaves"},
    {parse_body, ENTRY "trap", "no terminator"},
    {parse_body, ENTRY "s_mine\nreturn", "the opcode is not generic: s_mine"},
    {parse_body, ENTRY "%3:32 = plus %2, %2", "t:5: expected an opcode at 'plus %2, %2'"},
    {parse_body, ENTRY "%3:8 = abs 256:8", "t:5: a constant cannot be written so in 8 bits"},
    {parse_body, ENTRY "%3:64 = symbol @g", "t:5: there is no symbol 'g'"},
    {parse_body, ENTRY "return %9", "nothing defines %9"},
    {remove_a_definition, "", "does not dominate it: memcpy"},
    {forget_a_use, "", "use count is too low"},
    {bypass_a_dominator, "", "in b2: the dominators are out of date"},
    {describe_type, "i65", "size 16, align 8, stores 9, last leaf at 0.0"},
    {describe_type, "<3 x half>", "size 8, align 8, stores 6, last leaf at 4.0"},
    {describe_type, "<11 x i1>", "size 2, align 2, stores 2, last leaf at 1.2"},
    {describe_type, "{ i8, [2 x <3 x float>], ptr addrspace(3) }",
     "size 64, align 16, stores 64, last leaf at 48.0"},
    {describe_type, "<{ i8, ptr }>", "size 9, align 1, stores 9, last leaf at 1.0"},
    {describe_type, "[4000000000 x i16]", "larger than 4 GiB"},
    {describe_type, "<2 x { i8 }>", "a vector needs one or more scalars"},
    {describe_type, "[2 x flaot]", "expected a type at 'flaot]'"},
    {parse_signature, "float (<4 x i8>, <3 x half>, i64 inreg)", NULL},
    {parse_signature, "amdgpu_gfx zeroext i1 (ptr addrspace(5) byval({ i32, {} }) align 16, ...)", NULL},
    {parse_signature, "void (i32 byval(i32))", "need a pointer"},
    {parse_signature, "void (i32 i32)", "expected ',' or ')' at 'i32)'"},
    {parse_signature, "flaot (i32)", "expected a type at 'flaot (i32)'"},
};

int main(void) {
  int failures = 0;
  for (const struct example *e = examples; e != examples + COUNT_OF(examples); e++) {
    job j;
    job_init(&j, allocator_default());
    bool finished = job_run(&j, e->run, (void *)e->input);
    if (e->message ? finished || !strstr(j.message, e->message) : !finished) {
      printf("example %td, '%s', gives '%s'\n", e - examples, e->input, j.message);
      failures++;
    }
    job_end(&j);
  }
  return failures != 0;
}
