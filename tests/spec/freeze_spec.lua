-- What freeze and llvm.arithmetic.fence hide from the optimiser. Each case runs on the simulator.
local wk = require "wavekiln"

--- The %result of `body`, which is given the three words as %x, %y and %z.
local function result_of(body, words, rest)
  local module = assert(wk.parse(([[
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @test(GLOBAL %%out, GLOBAL %%in, i32 %%x, i32 %%y, i32 %%z) {
entry:
%s
  store i32 %%result, GLOBAL %%out
  ret void
}
%s]]):format(body, rest or ""):gsub("GLOBAL", "ptr addrspace(1)"):gsub("PRIVATE", "ptr addrspace(5)"),
    "case.ll"))
  local program = assert(wk.compile(module, { chip = "gfx1100", verify = true }))
  local x, y, z = words[1] or 0, words[2] or 0, words[3] or 0
  local out, input = wk.buffer(string.pack("<I4", 0xdead)), wk.buffer(string.pack("<I4", x))
  local launch = { grid = { 1 }, group = { 1 }, args = { out, input, x, y, z } }
  assert(module:interpret("test", launch))
  assert(program:run("test", launch))
  return (string.unpack("<I4", out:bytes()))
end

describe("freeze", function()
  -- 1 whatever %f is.
  local STEP = [[
    %next = add i32 %f, 1
    %differs = icmp ne i32 %next, %f
    %result = zext i1 %differs to i32]]
  local OVERFLOW = [[
    %low = and i32 %x, 2147483647
    %sum = add nsw i32 %low, 1
  ]]
  -- 0 whatever %f is. The volatile round trip hides what is known.
  local SIGN = [[
    %masked = and i32 %f, 2147483647
    store volatile i32 %masked, GLOBAL %out
    %back = load volatile i32, GLOBAL %out
    %result = lshr i32 %back, 31]]

  it("pins down the poison lane of a vector that was cast to an integer", function()
    assert.equal(1, result_of([[
      %pair = insertelement <2 x i32> poison, i32 %x, i32 0
      %wide = bitcast <2 x i32> %pair to i64
      %frozen = freeze i64 %wide
      %halves = bitcast i64 %frozen to <2 x i32>
      %f = extractelement <2 x i32> %halves, i32 1
    ]] .. STEP, {}))
  end)

  it("pins down a phi whose sources are undefined", function()
    assert.equal(1, result_of([[
      %zero = icmp eq i32 %x, 0
      br i1 %zero, label %side, label %join
    side:
      store volatile i32 1, GLOBAL %in
      br label %join
    join:
      %any = phi i32 [poison, %entry], [undef, %side]
      %f = freeze i32 %any
    ]] .. STEP, { 7 }))
  end)

  it("pins down what is read from a fresh stack slot", function()
    assert.equal(1, result_of([[
      %slot = alloca i32, addrspace(5)
      %any = load i32, PRIVATE %slot
      %f = freeze i32 %any
    ]] .. STEP, {}))
  end)

  it("pins down the poison argument of an inlined function", function()
    assert.equal(1, result_of("%f = call i32 @pin(i32 poison)\n" .. STEP, {}, [[
      define internal i32 @pin(i32 %v) alwaysinline {
        %f = freeze i32 %v
        ret i32 %f
      }]]))
  end)

  it("hides the range of a load", function()
    assert.is_true(result_of([[
      %v = load i32, GLOBAL %in, !range !0
      %f = freeze i32 %v
      %result = and i32 %f, 15]], { 1000 }, "!0 = !{i32 0, i32 8}") <= 15)
  end)

  it("hides the flags of a value that went through a stack slot", function()
    assert.equal(0, result_of(OVERFLOW .. [[
      %slot = alloca i32, addrspace(5)
      store i32 %sum, PRIVATE %slot
      %v = load i32, PRIVATE %slot
      %f = freeze i32 %v
    ]] .. SIGN, { 0x7fffffff }))
  end)

  it("hides the flags of an inlined function's result", function()
    assert.equal(0, result_of("%v = call i32 @step(i32 %x)\n%f = freeze i32 %v\n" .. SIGN, { 0x7fffffff },
      "define internal i32 @step(i32 %x) alwaysinline {\n" .. OVERFLOW .. "ret i32 %sum\n}"))
  end)
end)

describe("llvm.arithmetic.fence", function()
  local FLOATS = "%a = bitcast i32 %x to float\n%b = bitcast i32 %y to float\n"

  it("keeps a multiply out of an add", function()
    -- The square of 1 + 2^-12 rounds to 1 + 2^-11.
    assert.equal(0, result_of(FLOATS .. [[
      %square = fmul contract float %a, %a
      %rounded = call float @llvm.arithmetic.fence.f32(float %square)
      %rest = fsub contract float %rounded, %b
      %result = bitcast float %rest to i32]], { 0x3f800800, 0x3f801000 }))
  end)

  it("changes no bit", function()
    assert.equal(0x7f800001, result_of(FLOATS .. [[
      %same = call float @llvm.arithmetic.fence.f32(float %a)
      %result = bitcast float %same to i32]], { 0x7f800001 }))
  end)
end)
