/* The R600 family's tables: every opcode that a chip has survives encoding, decoding, printing and
 * assembling; llc's code is listed with the opcodes that llc names; and bad input is refused or listed as
 * data. */
#include <stdio.h>
#include <stdlib.h>

#include "r600/isa/isa.h"

typedef struct tester {
  job job;
  const chip *chip;
  const char *text;
  buffer bytes;
  unsigned failures;
  uint64_t seed;
} tester;

static void expect(tester *t, bool holds, const char *subject, const char *found) {
  if (holds) return;
  t->failures++;
  printf("%s: %s: %s\n", t->chip->name, subject, found);
}

static void assemble(job *j, void *data) {
  tester *t = data;
  j->line = 0;
  t->bytes = (buffer){.arena = &j->arena};
  r600_assemble(&t->bytes, t->chip, t->text, strlen(t->text));
}

/* Returns the listing, having checked that it gives the bytes back. */
static const char *round_trip(tester *t, const void *bytes, size_t size) {
  buffer listing = {.arena = &t->job.arena};
  r600_disassemble(&listing, t->chip, bytes, size);
  t->text = listing.bytes;
  if (!job_run(&t->job, assemble, t))
    expect(t, false, listing.bytes, t->job.message);
  else
    expect(t, t->bytes.size == size && memcmp(t->bytes.bytes, bytes, size) == 0, listing.bytes,
           "gives other bytes");
  return listing.bytes;
}

static uint32_t draw(tester *t) {
  t->seed = t->seed * 6364136223846793005ULL + 1442695040888963407ULL;
  return (uint32_t)(t->seed >> 32);
}

/* ---- Every opcode ---- */

static unsigned encode_alu(tester *t, r600_op op, uint32_t *words) {
  const r600_info *info = r600_info_of(op);
  bool lds = info->format == R600_FORMAT_LDS;
  r600_group group = {.count = 1, .literal_count = info->src_count > 1, .literals = {draw(t)}};
  group.alus[0] = (r600_alu){.op = (uint16_t)op,
                             .write = !lds,
                             .dst_gpr = lds ? 0 : 77,
                             .dst_channel = 2,
                             .lds_offset = lds ? 37 : 0};
  for (unsigned i = 0; i < info->src_count; i++)
    group.alus[0].srcs[i] = i == 1 ? (r600_source){.select = R600_SELECT_LITERAL}
                                   : (r600_source){.select = (uint16_t)(draw(t) % R600_SELECT_LITERAL),
                                                   .channel = 3,
                                                   .negate = !lds};
  return r600_encode_group(&t->job, t->chip, &group, words);
}

static void check_opcode(tester *t, r600_op op) {
  unsigned format = r600_info_of(op)->format, count = 0;
  uint32_t words[4 + R600_MAX_GROUP_WORDS] = {0};
  r600_cf cf = {.op = (uint16_t)op, .barrier = true};
  if (format <= R600_FORMAT_LDS) {
    count = encode_alu(t, op, words + 4);
    cf = (r600_cf){.op = R600_CF_ALU, .address = 2, .count = (uint16_t)(count / 2)};
  } else if (format <= R600_FORMAT_MEMORY_READ) {
    r600_fetch fetch = {.op = (uint16_t)op, .src_gpr = 3, .dst_gpr = 99, .dst_swizzle = {3, 7, 0, 5}};
    if (format == R600_FORMAT_TEXTURE) fetch.texel_offsets[1] = -16;
    r600_encode_fetch(&t->job, t->chip, &fetch, words + 4);
    count = 4;
    cf = (r600_cf){.op = R600_CF_TC, .address = 2, .count = 1};
  } else if (format == R600_FORMAT_RAT_OP || format == R600_FORMAT_RAT_WRITE) {
    bool is_operation = format == R600_FORMAT_RAT_OP;
    cf = (r600_cf){.op = is_operation ? R600_CF_MEM_RAT : (uint16_t)op,
                   .rat_op = is_operation ? (uint16_t)op : R600_RAT_ADD};
  } else if (format == R600_FORMAT_FETCH_CLAUSE || format == R600_FORMAT_ALU_CLAUSE) {
    cf.address = 2;
    cf.count = t->chip->max_fetches;
  }
  r600_encode_cf(&t->job, t->chip, &cf, words);
  const char *listing = round_trip(t, words, sizeof *words * (4 + count));
  expect(t, strstr(listing, arena_format(&t->job.arena, "%s ", r600_info_of(op)->name)),
         r600_info_of(op)->name, listing);
}

/* Arbitrary clauses behind control flow that points at them. */
static void check_arbitrary_words(tester *t) {
  uint32_t words[64];
  for (unsigned i = 0; i < COUNT_OF(words); i++) {
    words[i] = draw(t);
    for (unsigned thinning = draw(t) % 4; thinning; thinning--) words[i] &= draw(t);
    if (i % 4 == 3 && draw(t) % 2) words[i] = 0;
  }
  r600_encode_cf(&t->job, t->chip, &(r600_cf){.op = R600_CF_ALU, .address = 8, .count = 12}, words);
  r600_encode_cf(&t->job, t->chip, &(r600_cf){.op = R600_CF_TC, .address = 20, .count = 8}, words + 2);
  round_trip(t, words, sizeof words - draw(t) % 9);
}

/* ---- llc's code ---- */

static const char shader[] =
    "define amdgpu_ps void @main(<4 x float> inreg %v) {\n"
    "  %t = call <4 x float> @llvm.r600.tex(<4 x float> %v, i32 0, i32 0, i32 0, i32 1, i32 2, i32 1, i32 1, "
    "i32 1, i32 1)\n"
    "  %x = extractelement <4 x float> %t, i32 0\n  %s = call float @llvm.sqrt.f32(float %x)\n"
    "  %m = fmul float %s, 3.0\n  %r = insertelement <4 x float> %t, float %m, i32 1\n"
    "  call void @llvm.r600.store.swizzle(<4 x float> %r, i32 0, i32 0)\n  ret void\n}\n";

static const char kernel[] =
    "define amdgpu_kernel void @main(ptr addrspace(1) %p, ptr addrspace(3) %l) {\n"
    "entry:\n  br label %loop\nloop:\n  %i = phi i32 [0, %entry], [%n, %loop]\n"
    "  %v = load volatile i32, ptr addrspace(1) %p\n  %m = mul i32 %v, %v\n"
    "  %n = atomicrmw add ptr addrspace(3) %l, i32 %m monotonic\n  %c = icmp ult i32 %n, %i\n"
    "  br i1 %c, label %loop, label %exit\nexit:\n  store i32 %n, ptr addrspace(1) %p\n  ret void\n}\n";

static void check_llc(tester *t, const char *ir, const char *const *wanted) {
  const char *llc = getenv("LLC"), *objcopy = getenv("LLVM_OBJCOPY");
  FILE *code =
      popen(arena_format(
                &t->job.arena,
                "%s -mtriple=r600-- -mcpu=%s -filetype=obj -o - <<'END' | %s -O binary -j .text - -\n%sEND",
                llc ? llc : "llc-22", t->chip->name, objcopy ? objcopy : "llvm-objcopy-22", ir),
            "r");
  if (!code) job_fail(&t->job, "cannot run llc");
  char bytes[4096];
  size_t size = fread(bytes, 1, sizeof bytes, code);
  pclose(code);
  if (!size) job_fail(&t->job, "llc made no code");
  const char *listing = round_trip(t, bytes, size);
  for (; *wanted; wanted++) expect(t, strstr(listing, *wanted), *wanted, listing);
  for (const char *data = listing; (data = strstr(data, ".long")); data++)
    expect(t, strncmp(data, ".long 0x0, 0x0\n", 15) == 0, "only padding is data", listing);
}

static void check_chip(job *j, void *data) {
  static const char *const in_shader[] = {"TEX_SAMPLE R", "sampler=2",      "MUL_IEEE",
                                          "(0x40400000)", "CF_EXPORT_DONE", NULL};
  static const char *const in_kernel[] = {"CF_LOOP_START_DX10",
                                          "CF_LOOP_BREAK",
                                          "VTX_FETCH",
                                          "MULLO_INT",
                                          "LDS_ADD_RET",
                                          "OQAP",
                                          "KC0[2].y",
                                          "CF_MEM_RAT_CACHELESS RAT_STORE_",
                                          NULL};
  tester *t = data;
  (void)j;
  for (unsigned op = 1; op < R600_OP_COUNT; op++)
    if (r600_has(t->chip, op)) check_opcode(t, op);
  for (unsigned round = 0; round < 300; round++) check_arbitrary_words(t);
  check_llc(t, shader, in_shader);
  if (chip_has(t->chip, FEATURE_COMPUTE)) check_llc(t, kernel, in_kernel);
}

static void check_refusals(tester *t) {
  static const char *const cases[][3] = {
      {"cypress", "CF_ALU count=129", "count is 129, which is not from 1 to 128"},
      {"cypress", "CF_ALU", "count is 0"},
      {"cypress", "CF_TC address=3 count=1", "not aligned"},
      {"r600", "CF_TC count=9", "too long"},
      {"cypress", "CF_ALU count=1 end_of_program=1", "no field for end_of_program"},
      {"cypress", "CF_END", "lacks this opcode"},
      {"cypress", "\nCF_JUMP @nowhere", "2: column 17: there is no such label"},
      {"cypress", "a:\na:", "defined twice"},
      {"cypress", "MOV R0.x, R1.x", "must be in a group"},
      {"cypress", "{ x: MOV R0.x, R1.x", "no '}'"},
      {"cypress", "{ x: MOV R128.x, R1.x }", "R0 to R127"},
      {"cypress", "{ x: MULADD R0.x, |R1.x|, R1.y, R1.z }", "no field for srcs.0.absolute"},
      {"cypress", "{ x: MULADD _.x, R1.x, R1.y, R1.z }", "always writes"},
      {"cypress", "{ x: SIN R0.x, R1.x }", "other slots"},
      {"cypress", "{ x: ADD R0.x, LITERAL.x(1), LITERAL.x(2) }", "another value"},
      {"cayman", "{ x: MOV R0.x, R1.x\n t: MOV R2.x, R1.x }", "does not fit the slots"},
      {"rv770", "TEX_LD R0.xyzw, R0.xyzw texel_offsets.0=16", "not from -16 to 15"},
  };
  t->job.file = "test";
  for (unsigned i = 0; i < COUNT_OF(cases); i++) {
    t->chip = chip_find(cases[i][0]);
    t->text = cases[i][1];
    bool refused = !job_run(&t->job, assemble, t);
    expect(t, refused && strstr(t->job.message, cases[i][2]), t->text,
           refused ? t->job.message : "is accepted");
  }
}

int main(void) {
  static const char *const chips[] = {"r600", "rv770", "cypress", "cayman"};
  tester t = {0};
  job_init(&t.job, allocator_default());
  for (unsigned i = 0; i < COUNT_OF(chips); i++) {
    t.chip = chip_find(chips[i]);
    expect(&t, job_run(&t.job, check_chip, &t), "the test", t.job.message);
  }
  check_refusals(&t);
  job_end(&t.job);
  return t.failures != 0;
}
