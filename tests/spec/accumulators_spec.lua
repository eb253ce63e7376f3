-- AGPRs: inline assembly that asks for them, and matrix operations that accumulate in them.
local wk = require "wavekiln"
local lanes = require "tests.support.lanes"

local CHIPS = { "gfx908", "gfx90a", "gfx942" }
local MOVE = '%%%s = call i32 asm sideeffect "v_accvgpr_%s_b32 $0, $1", "%s"(i32 %s)\n'

local function each(count, format)
  local lines = {}
  for i = 1, count do lines[i] = format:gsub("#", i):gsub("<<", i - 1) end
  return table.concat(lines, "\n")
end

local function write(result, source)
  return MOVE:format(result, "write", "=a,v", source)
end

local function read(result, source)
  return MOVE:format(result, "read", "=v,a", source)
end

local function check(case)
  for _, chip in ipairs(CHIPS) do lanes.check(chip, case) end
  return assert(lanes.compile(lanes.target("gfx908"), case)):stats("k")
end

describe("AGPRs", function()
  it("take and give ordinary values and constants", function()
    check { code = write("x", "%a") .. read("y", "%b") .. read("z", "123456") .. read("w", "5") ..
      "%s = add i32 %x, %y %t = add i32 %z, %w %r = add i32 %s, %t",
      wanted = function(lane) return 100 + 8 * lane + 123461 end }
  end)

  it("can be named and clobbered", function()
    check { code = write("x", "%a") .. [[
      call void asm sideeffect "v_accvgpr_write_b32 a0, 0", "~{a0}"()
      %y = call i32 asm sideeffect "v_accvgpr_read_b32 $0, a37", "=v,{a37}"(i32 %b)
      ]] .. read("z", "%x") .. "%r = add i32 %y, %z",
      wanted = function(lane) return 100 + 8 * lane end }
  end)

  it("swap places around a loop", function()
    check { code = write("p", "%a") .. write("q", "%b") .. [[
      br label %loop
      loop:
      %x = phi i32 [ %p, %entry ], [ %y, %loop ]
      %y = phi i32 [ %q, %entry ], [ %x, %loop ]
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = add i32 %i, 1
      %again = icmp ule i32 %next, %lane
      br i1 %again, label %loop, label %done
      done:
      ]] .. read("r", "%x"),
      wanted = function(lane) return lane % 2 == 0 and 100 + lane or 7 * lane end }
  end)

  it("spill when there are too many", function()
    local stats = check { code = each(300, "%v# = add i32 %a, #\n" .. write("x#", "%v#")) ..
      "%s0 = add i32 0, 0\n" .. each(300, read("y#", "%x#") .. "%s# = add i32 %s<<, %y#") ..
      "\n%r = add i32 %s300, 0",
      wanted = function(lane) return 300 * (100 + lane) + 300 * 301 // 2 end }
    assert.is_true(stats.scratch_bytes > 0)
  end)

  it("live across a call, and count in a linked kernel", function()
    local callee = "define i32 @f(i32 %n) noinline {" .. [[
      call void asm sideeffect "v_accvgpr_write_b32 a0, 1
        v_accvgpr_write_b32 a40, 1", "~{a0},~{a40}"() ret i32 %n }]]
    local case = { prelude = callee,
      code = write("x", "%a") .. "%y = call i32 @f(i32 %b)\n" .. read("z", "%x") ..
      "%r = add i32 %y, %z", wanted = function(lane) return 100 + 8 * lane end }
    assert.is_true(check(case).vgprs > 40)
    local function part(text)
      local module = assert(wk.parse(text, "part.ll"))
      return assert(wk.compile(module, { chip = "gfx90a", output = "relocatable" }))
    end
    local caller = part "declare i32 @f(i32) define amdgpu_kernel void @k() { call i32 @f(i32 1) ret void }"
    assert(assert(wk.link { caller, part(callee) }):run("k", { grid = { 1 }, group = { 1 } }))
  end)

  it("are refused on a chip that has none", function()
    local _, message = lanes.compile(lanes.target("gfx900"), { code = read("r", "%a") })
    assert.matches("needs a chip with AGPRs", message)
  end)
end)

describe("matrix operations", function()
  -- Each round adds a product of ones to each of `count` sums of 16 registers.
  local function rounds(count)
    return ([[
define amdgpu_kernel void @k(ptr addrspace(1) %%out, i32 %%rounds) "amdgpu-flat-work-group-size"="64,64" {
entry:
  br label %%loop
loop:
  %%i = phi i32 [ 0, %%entry ], [ %%next, %%loop ]
  %s
  %s
  %%next = add i32 %%i, 1
  %%again = icmp ult i32 %%next, %%rounds
  br i1 %%again, label %%loop, label %%done
done:
  %s
  ret void
}]]):format(each(count, "%x# = phi <16 x float> [ splat (float #.0), %entry ], [ %y#, %loop ]"),
      each(count, "%y# = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float 1.0, float 1.0, " ..
        "<16 x float> %x#, i32 0, i32 0, i32 0)"),
      each(count, "%p# = getelementptr <16 x float>, ptr addrspace(1) %out, i32 <<\n" ..
        "store volatile <16 x float> %y#, ptr addrspace(1) %p#"))
  end

  local function run(chip, count)
    local module = assert(wk.parse(rounds(count), "k.ll"))
    local program = assert(wk.compile(module, { chip = chip, verify = true }))
    local out = wk.buffer(64 * count)
    assert(program:run("k", { grid = { 64 }, group = { 64 }, args = { out, 3 } }))
    for i = 0, 16 * count - 1 do assert.equal(i // 16 + 4, (string.unpack("<f", out:bytes(), 4 * i + 1))) end
    return program
  end

  it("keep their sums in AGPRs all through a loop on gfx908", function()
    local _, reads = run("gfx908", 2):asm():gsub("v_accvgpr_read", "")
    assert.equal(32, reads)
  end)

  it("use AGPRs on later chips only when the VGPRs do not suffice", function()
    assert.is_nil(run("gfx90a", 2):asm():find("v_accvgpr"))
    assert.is_true(run("gfx90a", 17):stats("k").vgprs > 256)
  end)
end)
