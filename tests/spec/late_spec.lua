local wk = require "wavekiln"

local targets = { { "gfx900", 64 }, { "gfx1100", 32 }, { "gfx1100", 64 }, { "gfx1200", 32 } }

local function run(runnable, launch, input)
  local data = wk.buffer(input)
  assert(launch(runnable, "kernel", { grid = { 4 }, group = { 4 }, args = { data, 3 } }))
  return data:bytes()
end

-- Compiles the module and checks its results against the interpreter's.
local function check(module, options, input)
  local program = assert(wk.compile(module, options))
  assert.equal(run(module, module.interpret, input), run(program, program.run, input))
  return program
end

-- A loop that odd lanes skip, around `steps` dependent operations with distinct literals.
local function long_loop(steps)
  local lines = { [[
define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %start = load i32, ptr addrspace(1) %at
  %odd = trunc i32 %id to i1
  br i1 %odd, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x0 = phi i32 [ %start, %entry ], [ %last, %loop ] ]] }
  for step = 1, steps do
    local op = step % 2 == 0 and "xor" or "mul"
    lines[#lines + 1] = ("  %%x%d = %s i32 %%x%d, %d"):format(step, op, step - 1, 100001 + 2 * step)
  end
  lines[#lines + 1] = "  %last = add i32 %i, %x" .. steps .. "\n" .. [[
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %result = phi i32 [ %start, %entry ], [ %last, %loop ]
  store i32 %result, ptr addrspace(1) %at
  ret void
}]]
  return assert(wk.parse(table.concat(lines, "\n"), "long.ll"))
end

-- Arithmetic on eight floats at once, in the shapes that have short and dual forms.
local ARITHMETIC = [[
define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <8 x float>, ptr addrspace(1) %data, i32 %id
  %a = load <8 x float>, ptr addrspace(1) %at
  %b = shufflevector <8 x float> %a, <8 x float> poison,
    <8 x i32> <i32 7, i32 2, i32 5, i32 0, i32 3, i32 6, i32 1, i32 4>
  %minus = fneg <8 x float> %a
  %c = fmul <8 x float> %minus, splat (float 1.5)
  %d = call <8 x float> @llvm.fma.v8f32(<8 x float> %minus, <8 x float> splat (float 2.0), <8 x float> %b)
  %e = call <8 x float> @llvm.fma.v8f32(<8 x float> %c, <8 x float> %b, <8 x float> splat (float 0.75))
  %f = call <8 x float> @llvm.fma.v8f32(<8 x float> %d, <8 x float> %e, <8 x float> %c)
  %g = fsub <8 x float> %f, splat (float 4.0)
  %h = fadd <8 x float> %minus, %g
  store <8 x float> %h, ptr addrspace(1) %at
  ret void
}
]]

local function floats(count)
  local parts = {}
  for i = 1, count do parts[i] = string.pack("<f", i * 0.37 - 5) end
  return table.concat(parts)
end

describe("the late passes", function()
  for _, target in ipairs(targets) do
    local chip, wave = table.unpack(target)

    it(("relay branches over more than 128 KiB on %s, wave%d"):format(chip, wave), function()
      local input = string.pack("<i4i4i4i4", 1, 2, 3, 4)
      local program = check(long_loop(20000), { chip = chip, wave = wave }, input)
      assert.is_true(program:stats("kernel").code_bytes > 140 * 1024)
    end)

    it(("keep the values of float arithmetic on %s, wave%d"):format(chip, wave), function()
      local module = assert(wk.parse(ARITHMETIC, "arithmetic.ll"))
      local short = check(module, { chip = chip, wave = wave }, floats(32)):stats("kernel")
      local plain = check(module, { chip = chip, wave = wave, pipeline = "minimal" }, floats(32))
      assert.equal(wave == 32, short.dual_issues > 0)
      assert.equal(0, plain:stats("kernel").dual_issues)
    end)
  end
end)
