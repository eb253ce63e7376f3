-- What a kernel is given: its arguments, hidden arguments, preloaded registers and LDS.
local wk = require "wavekiln"

local environments = wk.environments
local CHIPS = { "gfx900", "gfx1100", "gfx1200" }

local function try_compile(source, options)
  options.chip, options.verify = options.chip or "gfx900", true
  return wk.compile(assert(wk.parse(source, "kernel.ll")), options)
end

local function compile(source, options) return assert(try_compile(source, options)) end

local function refused(message, source, options)
  local program, problem = try_compile(source, options or {})
  assert.is_nil(program)
  assert.matches(message, problem, 1, true)
end

-- Code that stores the i32 of each of `expressions` in turn at %out.
local function storing(expressions)
  local lines = {}
  for i, expression in ipairs(expressions) do
    lines[i] =
      (("%%v# = %s\n%%at# = getelementptr i32, ptr addrspace(1) %%out, i32 %d\n"):format(expression, i - 1)
      .. "store i32 %v#, ptr addrspace(1) %at#\n"):gsub("#", i)
  end
  return table.concat(lines) .. "ret void\n"
end

local function in_kernel(code)
  return "define amdgpu_kernel void @test(ptr addrspace(1) %out) {\n" .. code .. "}\n"
end

local function in_callee(code)
  return "define internal void @callee(ptr addrspace(1) %out) noinline {\n" .. code .. "}\n"
    .. in_kernel "call void @callee(ptr addrspace(1) %out)\nret void\n"
end

local function run(program, count, launch, name)
  local out = wk.buffer(4 * count)
  launch = launch or {}
  launch.grid, launch.group = launch.grid or { 1 }, launch.group or { 1 }
  launch.args = { out, table.unpack(launch.more_args or {}) }
  launch.more_args = nil
  assert(program:run(name or "test", launch))
  return { table.unpack({ string.unpack("<" .. ("i4"):rep(count), out:bytes()) }, 1, count) }
end

local function layout(environment, signature, chip)
  return assert(environment:layout(signature, { chip = chip or "gfx900" }))
end

describe("the kernarg segment", function()
  it("has llc's size in each environment", function()
    for name, bytes in pairs { hsa_v4 = 72, hsa_v5 = 272, hsa_v6 = 272, mesa3d = 28 } do
      assert.equal(bytes, layout(environments[name], "void (ptr addrspace(1), i32)").kernarg_bytes)
    end
  end)

  it("has dword 10 of the hidden arguments where llc has it", function()
    for name, dword in pairs { none = 0x15, mesa3d = 0xc, hsa_v5 = 0xc } do
      assert.equal(dword, layout(environments[name], "void (ptr addrspace(1))").hidden_offset // 4 + 10)
    end
  end)

  it("describes a byref argument as the same aggregate by value", function()
    local by_value = layout(environments.hsa_v5, "void (i8, { i8, i64 }, i8)").arguments
    assert.same(by_value, layout(environments.hsa_v5,
      "void (i8, ptr addrspace(4) byref({ i8, i64 }), i8)").arguments)
    assert.same({ kind = "by_value", offset = 8, size = 16, type = "{ i8, i64 }" }, by_value[2])
  end)

  it("gives narrow, packed, wide and byref arguments their values in each environment", function()
    local source = [[
define amdgpu_kernel void @test(ptr addrspace(1) %out, i8 %a, <4 x i3> %b, <{ i8, i32 }> %c, i65 %d,
                                ptr addrspace(4) byref([2 x i32]) %e) {
  %b2 = extractelement <4 x i3> %b, i32 2
  %high = lshr i65 %d, 33
  %e1 = getelementptr i32, ptr addrspace(4) %e, i32 1
]] .. storing { "sext i8 %a to i32", "zext i3 %b2 to i32", "extractvalue <{ i8, i32 }> %c, 1",
      "trunc i65 %high to i32", "load i32, ptr addrspace(4) %e1" } .. "}"
    for _, chip in ipairs(CHIPS) do
      for name, environment in pairs(environments) do
        local args = { -5, string.pack("<i2", 5 << 6), string.pack("<i1i4", 1, 0x12345678),
          string.pack("<i8i8", 6 << 33, 1), string.pack("<i4i4", 8, 9) }
        assert.same({ -5, 5, 0x12345678, 6 - (1 << 31), 9 },
          run(compile(source, { chip = chip, environment = environment }), 5, { more_args = args }), name)
      end
    end
  end)

  it("reads preloaded arguments, behind a prologue that loads them for older firmware", function()
    local program = compile(
      "define amdgpu_kernel void @test(ptr addrspace(1) inreg %out, i16 inreg %a, i8 inreg %b, i32 %c) {\n"
        .. storing { "sext i16 %a to i32", "sext i8 %b to i32", "add i32 %c, 0" } .. "}", { chip = "gfx942" })
    assert.same({ -1, 2, 3 }, run(program, 3, { more_args = { -1, 2, 3 } }))
    assert.matches("kernarg_preload_length 3", program:asm())
    assert.matches("s_load_dword s4, s%[0:1%], 0x8%s+s_waitcnt [^\n]*%s+s_branch", program:asm())
  end)

  it("has a printf buffer, and the object its formats, only if the module prints", function()
    local silent = in_kernel "ret void\n"
    assert.not_matches("printf", compile(silent, {}):asm())
    local printing = silent .. '!llvm.printf.fmts = !{!0}\n!0 = !{!"1:1:4:%d"}'
    for _, name in ipairs { "hsa_v4", "hsa_v5" } do
      local listing = compile(printing, { environment = environments[name] }):asm()
      assert.matches("hidden_printf_buffer.*amdhsa.printf:%s+%- [^\n]*1:1:4:%%d", listing)
    end
  end)

  it("preloads leading inreg arguments where the chip can", function()
    local signature = "void (ptr addrspace(1) inreg, i16 inreg, i32, i32 inreg)"
    assert.equal("s[8:10]", layout(environments.hsa_v5, signature, "gfx942").inputs.preloaded_arguments)
    assert.is_nil(layout(environments.hsa_v5, signature, "gfx1100").inputs.preloaded_arguments)
    local all = environments.hsa_v5:derive { preload = "all" }
    assert.equal("s[8:15]", layout(all, "void (i64, i64, <4 x i32>, i64)",
      "gfx942").inputs.preloaded_arguments)
  end)
end)

for place, wrap in pairs { ["a kernel"] = in_kernel, ["a callee"] = in_callee } do
  describe(place, function()
    local launch = function() return { grid = { 6, 12, 20 }, group = { 2, 3, 4 }, offset = { 7, 8, 9 } } end

    it("reads the nine dwords of the environment none", function()
      local reads = {}
      for _, what in ipairs { "ngroups", "global.size", "local.size" } do
        for axis in ("xyz"):gmatch(".") do
          reads[#reads + 1] = ("call i32 @llvm.r600.read.%s.%s()"):format(what, axis)
        end
      end
      local declarations = table.concat(reads, "\n"):gsub("call", "declare") .. "\n"
      for _, chip in ipairs(CHIPS) do
        assert.same({ 3, 4, 5, 6, 12, 20, 2, 3, 4 },
          run(compile(declarations .. wrap(storing(reads)), { chip = chip, os = "none" }), 9, launch()))
      end
    end)

    it("finds the grid's offset behind the implicit-argument pointer", function()
      for name, byte in pairs { hsa_v4 = 8, hsa_v5 = 48, hsa_v6 = 48, mesa3d = 8, none = 8 } do
        local source = wrap(([[
  %%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %%y = getelementptr i8, ptr addrspace(4) %%hidden, i32 %d
]]):format(byte) .. storing { "load i32, ptr addrspace(4) %y" })
        assert.same({ 8 }, run(compile(source, { environment = environments[name] }), 1, launch()), name)
      end
    end)

    it("sees every id", function()
      local code, sum = {}, "0"
      for i, id in ipairs { "item.id.x", "item.id.y", "item.id.z", "group.id.x", "group.id.y",
        "group.id.z" } do
        code[i] = ("%%i# = call i32 @llvm.amdgcn.work%s()\n%%s# = shl i32 %%i#, %d\n%%n# = or i32 %%s#, %s\n")
          :format(id, 4 * (i - 1), sum):gsub("#", i)
        sum = "%n" .. i
      end
      local source =
        wrap(table.concat(code) .. "atomicrmw umax ptr addrspace(1) %out, i32 %n6 monotonic\nret void\n")
      for _, chip in ipairs(CHIPS) do
        assert.same({ 0x432321 }, run(compile(source, { chip = chip }), 1, launch()))
      end
    end)

    it("reads a script's hidden argument and user SGPRs", function()
      local environment =
        environments.hsa_v5:derive { hidden = { seed = 4 }, user_sgprs = { frame = 1, pair = 2 } }
      local source = [[
declare i32 @wk.input.seed()
declare i32 @wk.input.frame()
declare <2 x i32> @wk.input.pair()
]] .. wrap("%pair = call <2 x i32> @wk.input.pair()\n" .. storing {
        "call i32 @wk.input.seed()", "call i32 @wk.input.frame()", "extractelement <2 x i32> %pair, i32 1" })
      for _, chip in ipairs(CHIPS) do
        local program = assert(wk.load(compile(source, { chip = chip, environment = environment }):bytes()))
        assert.same({ 11, 22, 44 }, run(program, 3,
          { inputs = { seed = 11, frame = 22, pair = 44 << 32 | 33 } }))
      end
    end)

    it("reaches LDS and its stack through flat addresses on chips without aperture registers", function()
      local source = "@word = addrspace(3) global i32 undef\n" .. wrap([[
  %slot = alloca i32, addrspace(5)
  store volatile i32 5, ptr addrspace(5) %slot
  store volatile i32 6, ptr addrspace(3) @word
  %private = addrspacecast ptr addrspace(5) %slot to ptr
  %local = addrspacecast ptr addrspace(3) @word to ptr
  %is = call i1 @llvm.amdgcn.is.shared(ptr %local)
]] .. storing { "load volatile i32, ptr %private", "load volatile i32, ptr %local", "zext i1 %is to i32" })
      for _, chip in ipairs { "gfx700", "gfx803" } do
        for _, name in ipairs { "hsa_v4", "hsa_v5", "mesa3d" } do
          local options = { chip = chip, environment = environments[name], pipeline = "minimal" }
          assert.same({ 5, 6, 1 }, run(compile(source, options), 3), name)
        end
      end
    end)

    it("enables only the inputs that it reads", function()
      local listing = compile(wrap(storing { "call i32 @llvm.amdgcn.workgroup.id.y()" }), {}):asm()
      for name, value in pairs {
        user_sgpr_dispatch_ptr =
          0, user_sgpr_queue_ptr = 0, user_sgpr_dispatch_id = 0, user_sgpr_kernarg_segment_ptr = 1,
        system_sgpr_workgroup_id_x = 0, system_sgpr_workgroup_id_y = 1, system_vgpr_workitem_id = 0,
      } do
        assert.equal(value, tonumber(listing:match("%.amdhsa_" .. name .. " (%d)") or 0), name)
      end
    end)
  end)
end

describe("LDS", function()
  local source = [[
@shared = internal addrspace(3) global i32 undef
@own = internal addrspace(3) global [100 x i32] undef
@dynamic = external addrspace(3) global [0 x i32], align 16
define internal void @mark() noinline {
  store volatile i32 1, ptr addrspace(3) @shared
  store volatile i32 2, ptr addrspace(3) @dynamic
  ret void
}
define amdgpu_kernel void @test(ptr addrspace(1) %out, ptr addrspace(3) %launched) {
  store volatile i32 3, ptr addrspace(3) @own
  call void @mark()
]] .. storing { "load i32, ptr addrspace(3) @shared", "load i32, ptr addrspace(3) @dynamic",
    "load i32, ptr addrspace(3) @own", "call i32 @llvm.amdgcn.groupstaticsize()" } .. [[
}
define amdgpu_kernel void @alone() {
  store volatile i32 3, ptr addrspace(3) @own
  ret void
}]]

  it("is laid out over the call graph, kernel by kernel", function()
    for _, chip in ipairs(CHIPS) do
      local program = compile(source, { chip = chip })
      assert.same({ 1, 2, 3, 416 }, run(program, 4, { more_args = { wk.shared(16) } }))
      assert.same({ 416, 400 }, { program:stats("test").lds_bytes, program:stats("alone").lds_bytes })
    end
  end)

  it("is refused by name if there is too much, or an initial value", function()
    refused("kernel.ll: in function 'test': needs 80016 bytes of local memory (LDS), but gfx900 has 65536; "
      .. "the largest variable is 'own'", (source:gsub("100 x", "20000 x")))
    refused("an initial value in local memory", (source:gsub("i32 undef", "i32 5")))
  end)
end)

describe("an environment is refused", function()
  local v5 = environments.hsa_v5

  it("if its fields overlap, or it has no kernarg pointer", function()
    assert.error_matches(function() v5:derive { hidden = { seed = { offset = 2, size = 4 } } } end,
      "hidden: seed: overlaps hidden_block_count_x at byte 2", 1, true)
    assert.error_matches(function() v5:derive { user_sgprs = { kernarg_ptr = false } } end,
      "user_sgprs: lacks kernarg_ptr", 1, true)
  end)

  it("for another operating system", function()
    refused("os: is 'amdhsa', but the compile is for 'none'", in_kernel "ret void\n",
      { os = "none", environment = v5 })
  end)

  it("if it lacks what the code reads", function()
    refused("does not supply 'sead'; the nearest that it has is 'seed'",
      "declare i32 @wk.input.sead()\n" .. in_kernel(storing { "call i32 @wk.input.sead()" }),
      { environment = v5:derive { hidden = { seed = 4 } } })
    local packet = "%p = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()\n"
    refused("user_sgprs: lacks dispatch_ptr",
      in_callee(packet .. storing { "load i32, ptr addrspace(4) %p" }), { os = "none" })
  end)

  it("if the code reads more user SGPRs than the chip loads", function()
    local reads = { "call i32 @wk.input.a()", "call i32 @wk.input.b()" }
    refused("user_sgprs: the kernel uses 18, but gfx900 preloads at most 16",
      "declare i32 @wk.input.a()\ndeclare i32 @wk.input.b()\n" .. in_kernel(storing(reads)),
      { environment = v5:derive { user_sgprs = { a = 8, b = 8 } } })
  end)
end)

describe("a layout with no os", function()
  it("has the one that a compile takes", function()
    local function text(chip, os)
      return assert(wk.conventions.c:layout("amdgpu_kernel void (i32)", { chip = chip, os = os })).text
    end
    assert.equal(text("gfx600", "none"), text("gfx600"))
    assert.equal(text("gfx700", "amdhsa"), text("gfx700"))
  end)
end)
