-- What LLVM IR means after import, by running it on the interpreter.
local wk = require "wavekiln"

local function contains(text, part)
  assert(tostring(text):find(part, 1, true), ("'%s' lacks '%s'"):format(text, part))
end

local function parse(text) return assert(wk.parse(text, "test.ll")) end

-- The first `size` bytes of %out after the kernel has run.
local function output(size, body, prelude)
  local text = ("%s\ndefine amdgpu_kernel void @k(ptr addrspace(1) %%out) {\n%s\nret void\n}")
  local module = parse(text:format(prelude or "", body))
  assert.equal(module:ir(), assert(wk.parse(module:ir(), "test.wk")):ir())
  local out = wk.buffer(size)
  assert(module:interpret("k", { grid = { 1 }, group = { 1 }, args = { out } }))
  return out:bytes()
end

-- `code` computes %r from %a, %b, ... `types` and each row list those arguments and then the result. The
-- arguments are loaded as volatile, so that nothing folds.
local function check(types, code, rows)
  local size = 128
  for _, row in ipairs(rows) do
    local variables, body = {}, {}
    for i = 1, #types - 1 do
      local name = string.char(96 + i)
      variables[i] = ("@%s = addrspace(1) global %s %s"):format(name, types[i], row[i])
      body[i] = ("%%%s = load volatile %s, ptr addrspace(1) @%s"):format(name, types[i], name)
    end
    local result = types[#types]
    local found = output(size, ("%s\n%s\nstore %s %%r, ptr addrspace(1) %%out")
      :format(table.concat(body, "\n"), code, result), table.concat(variables, "\n"))
    local wanted = output(size, ("store %s %s, ptr addrspace(1) %%out"):format(result, row[#types]))
    assert(found == wanted, ("%s\nis wrong for %s"):format(code, table.concat(row, "; ")))
  end
end

-- The same for one call of an intrinsic. `extra` is its constant arguments.
local function check_call(name, types, rows, extra)
  local arguments = {}
  for i = 1, #types - 1 do arguments[i] = ("%s %%%s"):format(types[i], string.char(96 + i)) end
  arguments[#arguments + 1] = extra
  check(types, ("%%r = call %s @llvm.%s(%s)"):format(types[#types], name, table.concat(arguments, ", ")),
    rows)
end

local function vector(type, ...)
  return ("<%s %s>"):format(type, table.concat({ ... }, ", " .. type .. " "))
end

describe("constants", function()
  local layouts = {
    { "i65 -2", "\xfe" .. ("\xff"):rep(7) .. "\1" },
    { "i128 u0x0102030405060708090a0b0c0d0e0f10", "\16\15\14\13\12\11\10\9\8\7\6\5\4\3\2\1" },
    { "<10 x i1> " .. vector("i1", 1, 0, 0, 1, 0, 0, 0, 0, 0, 1), "\9\2" },
    { "<3 x i4> " .. vector("i4", 1, 2, 3), "\x21\3" },
    { "float 0x7FF0000020000000", string.pack("<I4", 0x7f800001) },
    { "<2 x bfloat> splat (bfloat 1.0)", "\x80\x3f\x80\x3f" },
    { "{ i8, i32, [2 x i16] } { i8 1, i32 2, [2 x i16] [i16 3, i16 4] }", "\1\0\0\0\2\0\0\0\3\0\4\0" },
    { "<{ i8, i32 }> <{ i8 1, i32 2 }>", "\1\2\0\0\0" },
    { "{ i8, i64 } { i8 1, i64 2 }", string.pack("<I8I8", 1, 2) },
    { "[2 x <3 x i8>] [<3 x i8> splat (i8 1), <3 x i8> splat (i8 2)]", "\1\1\1\0\2\2\2\0" },
    { "ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))", "\xff\xff\xff\xff" },
  }
  for _, layout in ipairs(layouts) do
    local constant, bytes = table.unpack(layout)
    it(constant .. " has its bytes in code and in a variable", function()
      assert.equal(bytes, output(#bytes, ("store %s, ptr addrspace(1) %%out"):format(constant)))
      local copy = "call void @llvm.memcpy(ptr addrspace(1) %%out, ptr addrspace(4) @g, i32 %d, i1 0)"
      assert.equal(bytes, output(#bytes, copy:format(#bytes), "@g = addrspace(4) constant " .. constant))
    end)
  end

  it("follow addresses in initialisers, aliases and expressions", function()
    assert.equal(string.pack("<i4i4", 30, 20), output(8, [[
      %p = load volatile ptr addrspace(1), ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 8)
      %x = load i32, ptr addrspace(1) %p
      %y = load i32, ptr addrspace(1) @second
      %pair = insertelement <2 x i32> poison, i32 %x, i32 0
      %both = insertelement <2 x i32> %pair, i32 %y, i32 1
      store <2 x i32> %both, ptr addrspace(1) %out]], [[
      @data = addrspace(1) global [3 x i32] [i32 10, i32 20, i32 30]
      @second = alias i32, getelementptr (i32, ptr addrspace(1) @data, i64 1)
      @table = addrspace(1) global { i8, ptr addrspace(1) }
          { i8 0, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @second, i64 1) }]]))
  end)
end)

describe("vectors and aggregates", function()
  local four = vector("i16", 1, 2, 3, 4)

  it("regroup their bits", function()
    check({ "<3 x i16>", "<2 x i24>" }, "%r = bitcast <3 x i16> %a to <2 x i24>",
      { { vector("i16", 0x0201, 0x0403, 0x0605), vector("i24", 0x030201, 0x060504) } })
    check({ "<8 x i1>", "i8" }, "%r = bitcast <8 x i1> %a to i8",
      { { vector("i1", 0, 1, 1, 0, 0, 0, 0, 0), 6 } })
  end)

  it("shuffle, and take variable indices", function()
    check({ "<4 x i16>", "<3 x i16>" },
      "%r = shufflevector <4 x i16> %a, <4 x i16> splat (i16 9), <3 x i32> <i32 3, i32 4, i32 0>",
      { { four, vector("i16", 4, 9, 1) } })
    check({ "<4 x i16>", "i64", "i16" }, "%r = extractelement <4 x i16> %a, i64 %b", { { four, 2, 3 } })
    check({ "<4 x i16>", "i8", "<4 x i16>" }, "%r = insertelement <4 x i16> %a, i16 9, i8 %b",
      { { four, 1, vector("i16", 1, 9, 3, 4) } })
    check_call("vector.reverse", { "<4 x i16>", "<4 x i16>" }, { { four, vector("i16", 4, 3, 2, 1) } })
    check_call("vector.extract", { "<4 x i16>", "<2 x i16>" }, { { four, vector("i16", 3, 4) } }, "i64 2")
  end)

  it("name nested members", function()
    local type = "{ <2 x i8>, [2 x { i8, i64 }] }"
    local code = "%%s = insertvalue %s %%a, i8 7, 1, 1, 0\n%%r = extractvalue %s %%s, 1, 1"
    local array = "[2 x { i8, i64 }] [{ i8, i64 } { i8 1, i64 2 }, { i8, i64 } { i8 3, i64 4 }]"
    check({ type, "{ i8, i64 }" }, code:format(type, type),
      { { "{ <2 x i8> zeroinitializer, " .. array .. " }", "{ i8 7, i64 4 }" } })
  end)

  it("reduce", function()
    check_call("vector.reduce.add", { "<5 x i8>", "i8" }, { { vector("i8", 1, 2, 4, 8, 16), 31 } })
    check_call("vector.reduce.fadd", { "float", "<2 x float>", "float" },
      { { "16777216.0", vector("float", "1.0", "1.0"), "16777216.0" } })
  end)

  it("freeze undef to one value", function()
    local frozen = "define <2 x i8> @f() { %x = freeze <2 x i8> <i8 undef, i8 3> ret <2 x i8> %x }"
    contains(parse(frozen):ir(), "return 0:8, 3:8")
  end)
end)

describe("addresses", function()
  it("add signed indices and member offsets", function()
    check({ "i8", "i32", "i64" }, [[
      %p = getelementptr { i8, [4 x <3 x i16>] }, ptr addrspace(1) null, i8 %a, i32 1, i32 %b, i64 2
      %r = ptrtoint ptr addrspace(1) %p to i64]], { { -1, 3, -40 + 8 + 24 + 4 } })
    check({ "<2 x i64>", "<2 x i32>" }, [=[
      %p = getelementptr { [4294967295 x [3 x i32]] }, ptr addrspace(3) null, i32 0, i32 0,
          <2 x i64> %a, i32 1
      %r = ptrtoint <2 x ptr addrspace(3)> %p to <2 x i32>]=],
      { { vector("i64", 1, 5), vector("i32", 16, 64) } })
  end)

  it("are distinct only where the IR says so", function()
    local text = parse([[
      define amdgpu_kernel void @k(ptr addrspace(1) noalias readonly %a, ptr addrspace(1) %b, i1 %c) {
      entry:
        br label %loop
      loop:
        %p = phi ptr addrspace(1) [ %a, %entry ], [ %next, %loop ]
        %q = phi ptr addrspace(1) [ %a, %entry ], [ %b, %loop ]
        %x = load i8, ptr addrspace(1) %p, !range !{i8 1, i8 5}
        %y = load i16, ptr addrspace(1) %q, !range !{i16 -1, i16 5}
        store i8 %x, ptr addrspace(1) %b
        store i16 %y, ptr addrspace(1) %b
        %next = getelementptr i8, ptr addrspace(1) %p, i64 1
        br i1 %c, label %loop, label %done
      done:
        ret void
      }]]):ir()
    assert.matches(":8 = load %%%d+ memory%(global root 1 invariant distinct%) imm 4\n", text)
    assert.matches(":16 = load %%%d+ memory%(global align 2%)\n", text)
    contains(text, "memory(global root 2)")
  end)
end)

describe("a switch", function()
  local function check_switch(type, cases, inputs, otherwise)
    local labels, rows = {}, {}
    for _, value in ipairs(inputs) do
      if cases[value] then labels[#labels + 1] = ("%s %d, label %%to%d"):format(type, value, cases[value]) end
      if cases[value] or not otherwise then rows[#rows + 1] = { value, cases[value] or 0 } end
    end
    check({ type, "i32" }, ([[
      switch %s %%a, label %%other [ %s ]
      to1: br label %%done
      to2: br label %%done
      to3: br label %%done
      other: %s
      done: %%r = phi i32 [ 1, %%to1 ], [ 2, %%to2 ], [ 3, %%to3 ] %s]])
      :format(type, table.concat(labels, " "), otherwise or "br label %done",
        otherwise and "" or ", [ 0, %other ]"), rows)
  end

  it("reaches the right block for every value", function()
    local inputs = {}
    for value = -8, 7 do inputs[#inputs + 1] = value end
    math.randomseed(1)
    for round = 1, 12 do
      local cases = {}
      for _, value in ipairs(inputs) do
        local target = math.random(2) == 1 and cases[value - 1] or math.random(3)
        if math.random(12) <= round then cases[value] = target end
      end
      check_switch("i4", cases, inputs)
      check_switch("i64", cases, inputs, round % 2 == 0 and "unreachable" or nil)
    end
    check_switch("i128", { [-1] = 1, [2] = 2, [3] = 2 }, { -1, 0, 2, 3 })
  end)

  it("gives a phi a source for each edge that it becomes", function()
    check({ "i32", "i32" }, [[
      br label %top
      top: switch i32 %a, label %done [ i32 1, label %done  i32 3, label %else  i32 5, label %else
                                        i32 7, label %else  i32 9, label %else ]
      else: br label %done
      done: %r = phi i32 [ 10, %top ], [ 10, %top ], [ 20, %else ] ]],
      { { 1, 10 }, { 4, 10 }, { 5, 20 }, { 8, 10 }, { 9, 20 } })
  end)
end)

describe("integer intrinsics", function()
  it("report overflow", function()
    local examples = {
      uadd = { { 200, 55, 255, 0 }, { 200, 56, 0, 1 } },
      sadd = { { 100, 27, 127, 0 }, { 100, 28, -128, 1 }, { -128, -1, 127, 1 }, { 5, 0, 5, 0 } },
      usub = { { 5, 5, 0, 0 }, { 5, 6, 255, 1 } },
      ssub = { { -1, -128, 127, 0 }, { 0, -128, -128, 1 }, { -128, 1, 127, 1 } },
      umul = { { 15, 17, 255, 0 }, { 16, 16, 0, 1 } },
      smul = { { -16, 8, -128, 0 }, { 16, 8, -128, 1 } },
    }
    for name, rows in pairs(examples) do
      for _, row in ipairs(rows) do row[3], row[4] = ("{ i8 %d, i1 %d }"):format(row[3], row[4]), nil end
      check_call(name .. ".with.overflow", { "i8", "i8", "{ i8, i1 }" }, rows)
    end
  end)

  it("compare, saturate and rotate", function()
    check_call("scmp", { "i8", "i8", "i32" }, { { -1, 1, -1 }, { 1, 1, 0 }, { 1, -1, 1 } })
    check_call("ucmp", { "i8", "i8", "i32" }, { { -1, 1, 1 } })
    check_call("ushl.sat", { "i8", "i8", "i8" }, { { 3, 6, 192 }, { 3, 7, 255 } })
    check_call("sshl.sat", { "i8", "i8", "i8" }, { { 3, 5, 96 }, { 3, 6, 127 }, { -3, 6, -128 } })
    check_call("fshl", { "i48", "i48", "i48", "i48" }, { { 1, 0, (48 << 32) + (1 << 32), 1 << 16 } })
  end)

  it("work on the fields of a dword", function()
    local dwords = { "i32", "i32", "i32", "i32" }
    check_call("amdgcn.sad.u8", dwords, { { 0x0100ff05, 0x02070003, 1000, 1000 + 1 + 7 + 255 + 2 } })
    check_call("amdgcn.msad.u8", dwords, { { 0x0100ff05, 0x02070003, 1000, 1000 + 1 + 7 + 2 } })
    check_call("amdgcn.sad.hi.u8", dwords, { { 5, 3, 1, 0x20001 } })
    check_call("amdgcn.lerp", dwords, { { 0xff010102, 0xfe020204, 0x01000101, 0xff010203 } })
    check_call("amdgcn.alignbyte", dwords, { { 0x08070605, 0x04030201, 5, 0x05040302 } })
    check_call("amdgcn.sdot4", dwords, { { 0xff02, 0x0304, 10, 15 } }, "i1 false")
    check_call("amdgcn.sdot8", dwords, { { 0x8, 0x7, -0x7fffffff, -0x80000000 } }, "i1 true")
    check_call("amdgcn.udot4", dwords, { { 0xff, 0xff, -2, -1 } }, "i1 true")
    check_call("amdgcn.mulhi.i24", { "i32", "i32", "i32" }, { { 0x55800000, 0x400000, -0x2000 } })
  end)
end)

describe("float intrinsics", function()
  it("compute in bfloat through float", function()
    check({ "bfloat", "bfloat", "bfloat" }, "%n = fneg bfloat %b\n%r = fsub bfloat %a, %n",
      { { "256.0", "3.0", "260.0" }, { "256.0", "1.0", "256.0" } })
    check({ "bfloat", "double" }, "%r = fpext bfloat %a to double", { { "-1.5", "-1.5" } })
  end)

  it("round an integer to bfloat once", function()
    check({ "i32", "bfloat" }, "%r = sitofp i32 %a to bfloat", { { 0x40400001, "0xR4E81" } })
    check({ "i64", "bfloat" }, "%r = sitofp i64 %a to bfloat",
      { { 0x4040000000000001, "0xR5E81" }, { -0x4040000000000001, "0xRDE81" }, { -3, "-3.0" } })
  end)

  it("narrow in each direction", function()
    local inputs = { "2049.0", "-2049.0", "2051.0", "100000.0", "1.0" }
    for mode, results in pairs {
      towardzero = { "2048.0", "-2048.0", "2050.0", "65504.0", "1.0" },
      upward = { "2050.0", "-2048.0", "2052.0", "0xH7C00", "1.0" },
      downward = { "2048.0", "-2050.0", "2050.0", "65504.0", "1.0" },
    } do
      check_call("fptrunc.round", { "<5 x float>", "<5 x half>" },
        { { vector("float", table.unpack(inputs)), vector("half", table.unpack(results)) } },
        ('metadata !"round.%s"'):format(mode))
    end
  end)

  it("take numbers apart and raise them to powers", function()
    check_call("frexp", { "double", "{ double, i16 }" }, { { "0.1875", "{ double 0.75, i16 -2 }" } })
    check_call("modf", { "float", "{ float, float }" }, { { "-2.25", "{ float -0.25, float -2.0 }" },
      { "0xFFF0000000000000", "{ float -0.0, float 0xFFF0000000000000 }" } })
    check_call("ldexp", { "float", "i64", "float" }, { { "1.0", 1 << 32, "0x7FF0000000000000" } })
    check_call("lround", { "float", "i64" }, { { "-2.5", -3 } })
    check_call("powi", { "float", "float" }, { { "-2.0", "-0.03125" } }, "i32 -5")
    check_call("powi", { "float", "i32", "float" }, { { "-2.0", 3, "-8.0" }, { "0.0", 0, "1.0" } })
    check_call("amdgcn.fma.legacy", { "float", "float", "float", "float" },
      { { "0.0", "0x7FF0000000000000", "2.0", "2.0" }, { "2.0", "3.0", "1.0", "7.0" } })
  end)

  it("treat constrained operations as plain ones", function()
    check_call("experimental.constrained.fmul", { "float", "float", "float" }, { { "1.5", "3.0", "4.5" } },
      'metadata !"round.tonearest", metadata !"fpexcept.strict"')
    check_call("experimental.constrained.fcmp", { "float", "float", "i1" },
      { { "1.0", "3.0", 1 }, { "3.0", "1.0", 0 } }, 'metadata !"ult", metadata !"fpexcept.strict"')
  end)
end)

describe("memory operations", function()
  it("update vectors of halves atomically", function()
    check({ "<2 x half>", "<2 x half>" }, [[
      %old = atomicrmw fadd ptr addrspace(1) @a, <2 x half> <half 1.0, half 2.0> syncscope("agent") monotonic
      %new = load <2 x half>, ptr addrspace(1) @a
      %r = fmul <2 x half> %old, %new]], { { vector("half", "2.0", "3.0"), vector("half", "6.0", "15.0") } })
  end)

  it("say whether a compare-and-swap swapped", function()
    check({ "i32", "{ i32, i1 }" }, "%r = cmpxchg ptr addrspace(1) @a, i32 5, i32 6 release acquire",
      { { 5, "{ i32 5, i1 1 }" }, { 4, "{ i32 4, i1 0 }" } })
  end)

  it("touch only the lanes of a mask", function()
    check({ "<2 x i32>", "<3 x i1>", "<3 x i32>" },
      "%r = call <3 x i32> @llvm.masked.load(ptr addrspace(1) @a, <3 x i1> %b, <3 x i32> splat (i32 9))",
      { { vector("i32", 1, 2), vector("i1", 0, 1, 0), vector("i32", 9, 2, 9) } })
  end)

  it("pass variadic arguments", function()
    assert.equal(string.pack("<i8", 42), output(8, [[
      %r = call i64 (i32, ...) @sum(i32 0, i32 2, i64 40)
      store i64 %r, ptr addrspace(1) %out]], [[
      define i64 @sum(i32 %unused, ...) {
        %list = alloca ptr, addrspace(5)
        call void @llvm.va_start(ptr addrspace(5) %list)
        %x = va_arg ptr addrspace(5) %list, i32
        %y = va_arg ptr addrspace(5) %list, i64
        call void @llvm.va_end(ptr addrspace(5) %list)
        %wide = zext i32 %x to i64
        %r = add i64 %wide, %y
        ret i64 %r
      }]]))
  end)
end)

describe("a function's description", function()
  it("keeps attributes, modes, sizes, metadata and source lines", function()
    local text = parse([[
      define weak_odr hidden amdgpu_kernel void @k(ptr addrspace(4) byref({ i8, i64 }) align 8 %s,
          float %x) #0 !reqd_work_group_size !{i32 8, i32 4, i32 2} !kernel_arg_type !{!"pair", !"float"}
          !vec_type_hint !{<4 x i8> poison, i32 0} !dbg !3 {
        %y = fdiv nnan arcp float 1.0, %x, !fpmath !{float 2.5},
            !dbg !DILocation(line: 7, column: 3, scope: !3)
        store atomic volatile float %y, ptr addrspace(3) null syncscope("workgroup-one-as") release, align 4
        ret void
      }
      attributes #0 = { noinline "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
      !llvm.dbg.cu = !{!1}
      !llvm.module.flags = !{!0, !4}
      !0 = !{i32 2, !"Debug Info Version", i32 3}
      !1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2)
      !2 = !DIFile(filename: "k.cl", directory: "")
      !3 = distinct !DISubprogram(name: "k", file: !2, unit: !1, spFlags: DISPFlagDefinition)
      !4 = !{i32 1, !"amdhsa_code_object_version", i32 500}]]):ir()
    for _, part in ipairs {
      'flag "amdhsa_code_object_version" = "500"',
      "@k weak hidden: amdgpu_kernel void (ptr addrspace(4) byref({ i8, i64 }) align 8, float)",
      "max_group_size 64\n  group_size 8, 4, 2\n  entry\n  flushes_f32\n  attribute \"noinline\"",
      '"vec_type_hint" = "uchar4"',
      'param 0 name "s" type "pair"',
      'nnan arcp imm 5 at "k.cl":7:3',
      "memory(local align 4 atomic release group volatile one_space)",
    } do contains(text, part) end
  end)
end)

describe("what has no generic form", function()
  local examples = {
    ["llvm.amdgcn.loop"] = "define void @f() { call i1 @llvm.amdgcn.loop(i64 0) ret void }",
    ["a pointer of address space 9"] =
      "define i32 @f(ptr addrspace(9) %p) { %x = load i32, ptr addrspace(9) %p ret i32 %x }",
    ["floats of 128 bits"] = "define fp128 @f(fp128 %x) { %y = fadd fp128 %x, %x ret fp128 %y }",
    ["an initial value in local memory"] = "@g = addrspace(3) global i32 1",
    ["70000 bits"] = "define i70000 @f(i70000 %x) { ret i70000 %x }",
    ["more than 65535 operands"] = "define void @f([100000 x i1] %x) { ret void }",
  }
  for what, text in pairs(examples) do
    it(what .. " is read, and stands under its name", function()
      contains(parse(text):ir():match('intrinsic "(.-)"'), what)
    end)
  end
end)

describe("the example in docs/ir.md", function()
  it("counts", function()
    local file <close> = assert(io.open("docs/ir.md"))
    local out = wk.buffer(4)
    local launch = { grid = { 1 }, group = { 1 }, args = { out, 5 } }
    assert(parse(file:read("a"):match("```\n(.-)```")):interpret("count", launch))
    assert.equal(5, (string.unpack("<i4", out:bytes())))
  end)
end)
