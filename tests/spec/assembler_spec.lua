local system = require "scripts.lib.system"
local wk = require "wavekiln"

-- out[i] = scale(table[i]) + *pointer, with a call, a loop, constants and an address in data.
local SOURCE = [[
@table = internal addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@"the pointer" = addrspace(1) global ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 8)
@zero = internal addrspace(1) global i32 0
define internal i32 @scale(i32 %x) noinline {
entry:
  br label %loop
loop:
  %n = phi i32 [ %x, %entry ], [ %less, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %more = add i32 %sum, %n
  %less = sub i32 %n, 1
  %again = icmp sgt i32 %less, 0
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %entry = load i32, ptr addrspace(4) %at
  %scaled = call i32 @scale(i32 %entry)
  %pointer = load ptr addrspace(4), ptr addrspace(1) @"the pointer"
  %third = load i32, ptr addrspace(4) %pointer
  %zero = load volatile i32, ptr addrspace(1) @zero
  %some = add i32 %scaled, %third
  %sum = add i32 %some, %zero
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
]]

local BY_HAND = [[
  .amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
  STEP = 3
  .globl kernel
  .p2align 8
  .type kernel,@function
kernel:
  s_load_b64 s[0:1], s[0:1], 0
  v_mov_b32 v1, .Lend - kernel       ; a distance that is known only later
  v_sub_nc_u32 v1, v1, v1
  s_mov_b32 s2, ROUNDS
.Lloop: v_mad_u32_u24 v1, v0, STEP, v1
  s_sub_u32 s2, s2, 1
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc0 .Lloop
  v_lshlrev_b32 v0, 2, v0
  s_waitcnt lgkmcnt(0)
  global_store_b32 v0, v1, s[0:1]
  s_endpgm
.Lend:
  .set ROUNDS, max(1, (STEP + 1) / 2)
  .rodata
  .amdhsa_kernel kernel
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 8
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 3
  .end_amdhsa_kernel
  .amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
- .name: 'kernel' # a comment
  .symbol: "kernel.kd"
  .kernarg_segment_size: 8
  .wavefront_size: 32
  .args:
    - .offset: 0
      .size: 8
      .value_kind: global_buffer
  .end_amdgpu_metadata
]]

local function results(program)
  local out = wk.buffer(("\0"):rep(16))
  assert(program:run("kernel", { grid = { 4 }, group = { 4 }, args = { out } }))
  return { table.unpack({ ("<I4I4I4I4"):unpack(out:bytes()) }, 1, 4) }
end

local function compile(text, options) return assert(wk.compile(assert(wk.parse(text)), options)) end

describe("the assembler", function()
  for _, chip in ipairs { "gfx900", "gfx1100", "gfx1200" } do
    for _, os in ipairs { "amdhsa", "mesa3d", "none" } do
      it(("reads a listing back on %s under %s"):format(chip, os), function()
        local listing = compile(SOURCE, { chip = chip, os = os, output = "relocatable" }):asm()
        local program = assert(wk.assemble(listing))
        assert.equal(listing, program:asm())
        assert.same({ 4, 6, 9, 13 }, results(program))
      end)
    end

    it("makes a program that runs from llc's listing for " .. chip, function()
      local folder <close> = system.temporary_folder()
      system.write(folder.path .. "/a.ll", SOURCE)
      local command = { "llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" .. chip,
        folder.path .. "/a.ll", "-o", "-" }
      local program = assert(wk.assemble(table.concat(system.lines(system.quote(command)), "\n")))
      assert.same({ 4, 6, 9, 13 }, results(program))
    end)
  end

  it("makes a program that runs from text with symbols and defaults", function()
    assert.same({ 0, 6, 12, 18 }, results(assert(wk.assemble(BY_HAND))))
  end)

  for _, chip in ipairs { "cypress", "cayman" } do
    it("reads a listing back on " .. chip, function()
      local listing = compile([[
        @table = internal addrspace(4) constant [2 x i32] [i32 5, i32 7]
        define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %i) {
          %at = getelementptr [2 x i32], ptr addrspace(4) @table, i32 0, i32 %i
          %entry = load i32, ptr addrspace(4) %at
          store i32 %entry, ptr addrspace(1) %out
          ret void
        }]], { chip = chip, engine = "llvm" }):asm()
      assert.truthy(listing:find("VTX_FETCH") and listing:find(".reloc", 1, true))
      assert.equal(listing, assert(wk.assemble(listing, nil, chip)):asm())
    end)
  end

  it("chooses the relocations that llvm-mc does", function()
    local folder <close> = system.temporary_folder()
    local text = [[
      s_mov_b32 s0, far + 4
      s_mov_b32 s1, SCRATCH_RSRC_DWORD1
      s_mov_b32 s2, far@gotpcrel32@hi + 12
      .data
      .long far, far - .
      .quad far + 8, far@rel64
    ]]
    local source, object = folder.path .. "/a.s", folder.path .. "/a.o"
    system.write(source, text)
    assert(os.execute(system.quote { "llvm-mc-22", "-triple=amdgcn--", "-mcpu=gfx1100", "-filetype=obj",
      source, "-o", object }))
    assert.equal(assert(wk.load(system.read(object))):asm(), assert(wk.assemble(text, nil, "gfx1100")):asm())
  end)

  it("names the line and the cause of a fault", function()
    for _, case in ipairs {
      { "\nv_add_f32 v0, s1, s2", "a.s:2: ", "constant bus" },
      { "s_branch .Lnowhere", "a.s:1: ", "'.Lnowhere' is not defined" },
      { "s_branch far\n.zero 200000\nfar:", "a.s:1: ", "too far" },
      { "a:\na:", "a.s:2: ", "defined twice" },
      { ".set a, b\n.set b, a", "a.s:", "circular" },
      { ".byte 256", "a.s:1: ", "does not fit" },
      { ".long a + b", "a.s:1: ", "cannot be combined" },
      { ".long a * 2", "a.s:1: ", "expected the end" },
      { ".bss\n.long 1", "a.s:2: ", "only zeros" },
      { ".rodata\ns_endpgm", "a.s:2: ", "section of code" },
      { ".macro m", "a.s:1: ", ".endm is missing" },
      { '.ascii "open', "a.s:1: ", "does not end" },
      { "f:\n.size f, 100", "a.s: ", "does not lie within" },
      { '.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"', "a.s:1: ", "is for gfx1100, not gfx900" },
      { ".amdhsa_kernel k\n.end_amdhsa_kernel", "a.s:1: ", "lacks .amdhsa_next_free_vgpr" },
      { ".amdhsa_kernel k\n.amdhsa_ieee_mode 2\n.end_amdhsa_kernel", "a.s:2: ", "not from 0 to 1" },
      { ".amdhsa_kernel k\n.amdhsa_wavefront_size32 1\n.end_amdhsa_kernel", "a.s:2: ",
        "not supported on gfx900" },
    } do
      local program, problem = wk.assemble(case[1], "a.s", "gfx900")
      assert.is_nil(program, case[1])
      assert.truthy(problem:find(case[2], 1, true) and problem:find(case[3], 1, true), problem)
    end
    assert.truthy(select(2, wk.assemble("s_endpgm")):find("does not name its chip"))
  end)

  it("survives damaged listings", function()
    local refused = 0
    math.randomseed(1)
    for _ = 1, 1500 do
      local at, from = math.random(#BY_HAND), math.random(#BY_HAND)
      local piece = BY_HAND:sub(from, from + math.random(0, 12))
      if not wk.assemble(BY_HAND:sub(1, at) .. piece .. BY_HAND:sub(at + math.random(30))) then
        refused = refused + 1
      end
    end
    assert.is_true(refused > 1000)
  end)
end)

describe("the assembler", function()
  local function assembled(text) return assert(wk.assemble(text, "a.s", "gfx900")) end

  it("gives a symbol that is set again the value that it had at each place", function()
    local data = assembled(".data\n.set i, 1\n.rept 3\n.long -i\n.set i, i + 1\n.endr\n"):bytes()
    assert.truthy(data:find(string.pack("<i4i4i4", -1, -2, -3), 1, true))
    local function kernel(name, vgprs)
      return ((".text\n.type K,@function\n.p2align 8\nK: s_endpgm\n.rodata\n.p2align 6\n.set n, %d\n\z
        .amdhsa_kernel K\n.amdhsa_next_free_vgpr n\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"):format(
        vgprs):gsub("K", name))
    end
    local program = assembled(kernel("a", 100) .. kernel("b", 4))
    assert.same({ 100, 4 }, { program:stats("a").vgprs, program:stats("b").vgprs })
  end)

  it("reads hexadecimal escapes", function()
    assert.truthy(assembled('.data\n.ascii "<\\x41\\X6a\\x142>"\n'):bytes():find("<AjB>", 1, true))
  end)

  it("counts signs and parentheses against one depth", function()
    local nested = (("-~"):rep(32) .. "("):rep(20) .. "1" .. (")"):rep(20)
    assert.matches("nested too deeply", select(2, wk.assemble(".long " .. nested, "a.s", "gfx900")))
  end)

  it("names the line of an error in a text with no name", function()
    assert.matches("^input:2: ", select(2, wk.assemble("s_nop 0\nbogus v0\n", nil, "gfx900")))
  end)
end)
