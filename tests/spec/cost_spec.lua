-- The cost model, on kernels whose cost follows from the chip's rates, or whose order is beyond doubt.
local wk = require "wavekiln"

local ITEMS = 512

local function counters(chip, body, options)
  options = options or {}
  local text = ([[
    target triple = "amdgcn-amd-amdhsa"
    @tile = addrspace(3) global [%d x float] poison
    define amdgpu_kernel void @test(ptr addrspace(1) noalias %%out, ptr addrspace(1) noalias %%in) {
    entry:
      %%lane = call i32 @llvm.amdgcn.workitem.id.x()
      %%group = call i32 @llvm.amdgcn.workgroup.id.x()
      %%first = shl i32 %%group, 7
      %%id = add i32 %%first, %%lane
      %%x0 = uitofp i32 %%id to float
      %s
      %%to = getelementptr float, ptr addrspace(1) %%out, i32 %%id
      store float %%result, ptr addrspace(1) %%to
      ret void
    }]]):format(options.tile or 4096, body)
  local program = assert(wk.compile(assert(wk.parse(text, "cost.ll")), { chip = chip }))
  return assert(program:run("test", { grid = { options.items or ITEMS }, group = { 128 },
    args = { wk.buffer(16 * ITEMS), wk.buffer(256 * ITEMS) } }))
end

--- Each operation takes the result of the one before.
local function chain(operation, length)
  local lines = {}
  for i = 1, length do lines[i] = ("%%x%d = %s"):format(i, (operation:gsub("X", "%%x" .. i - 1))) end
  return table.concat(lines, "\n") .. ("\n%%result = fneg float %%x%d"):format(length)
end

local function strided_load(stride)
  return ([[
    %%index = mul i32 %%id, %d
    %%from = getelementptr float, ptr addrspace(1) %%in, i32 %%index
    %%result = load float, ptr addrspace(1) %%from]]):format(stride)
end

local function through_tile(stride, times)
  local access = [[
    store volatile float %x0, ptr addrspace(3) %cell
  ]]
  return ([[
    %%index = mul i32 %%lane, %d
    %%cell = getelementptr float, ptr addrspace(3) @tile, i32 %%index
    %s
    %%x1 = load volatile float, ptr addrspace(3) %%cell
  ]]):format(stride, access:rep(times))
end

for chip, figures in pairs {
  gfx900 = { issue = 4, latency = 4, lanes = 64 },
  gfx1100 = { issue = 1, latency = 5, lanes = 32 },
} do
  describe("the cost model of " .. chip, function()
    local function multiplies(length) return counters(chip, chain("fmul float X, X", length)) end

    it("gives a lone wave the latency of each dependent instruction", function()
      assert.equal(200 * figures.latency, multiplies(400).wave_cycles - multiplies(200).wave_cycles)
    end)

    it("comes near the issue rate when other waves hide that latency", function()
      local least = 2000 * figures.issue * (ITEMS // figures.lanes) // 4
      local cycles = multiplies(2000).cycles
      assert.is_true(least <= cycles and cycles < 1.2 * least, ("%d against %d"):format(cycles, least))
    end)

    it("grows with the launch", function()
      local body = chain("fmul float X, X", 500)
      assert.near(4, counters(chip, body, { items = 4 * ITEMS }).cycles / counters(chip, body).cycles, 0.2)
    end)

    it("charges more for transcendentals", function()
      local roots = counters(chip, chain("call float @llvm.amdgcn.rsq.f32(float X)", 1000))
      assert.near(4, roots.cycles / multiplies(1000).cycles, 0.6)
    end)

    it("charges for every line that a load touches", function()
      assert.is_true(counters(chip, strided_load(32)).cycles > 5 * counters(chip, strided_load(1)).cycles)
    end)

    it("charges for bank conflicts", function()
      local function cycles(stride)
        return counters(chip, through_tile(stride, 200) .. "%result = fneg float %x1").cycles
      end
      assert.is_true(cycles(32) > 4 * cycles(1))
    end)

    it("hides less latency when work-group memory leaves room for fewer waves", function()
      local body = through_tile(1, 1) .. strided_load(1):gsub("%%index", "%%at")
      local roomy, crowded = counters(chip, body, { tile = 128 }), counters(chip, body, { tile = 16384 })
      assert.is_true(crowded.resident_waves < roomy.resident_waves)
      assert.is_true(crowded.cycles > 1.5 * roomy.cycles)
    end)

    it("holds a wave at a barrier until the slowest arrives", function()
      local first = chain("fmul float X, X", 500):gsub("result", "first_result")
      local second = chain("fadd float X, X", 500):gsub("result", "second_result"):gsub("%%x([1-9])", "%%y%1")
      local function wave_cycles(between)
        return counters(chip, ([=[
          %%early = icmp ult i32 %%lane, 64
          br i1 %%early, label %%before, label %%meet
        before:
          %s
          store volatile float %%first_result, ptr addrspace(3) @tile
          br label %%meet
        meet:
          %s
          br i1 %%early, label %%done, label %%after
        after:
          %s
          br label %%done
        done:
          %%result = phi float [0.0, %%meet], [%%second_result, %%after]
        ]=]):format(first, between, second)).wave_cycles
      end
      assert.near(2, wave_cycles("call void @llvm.amdgcn.s.barrier()") / wave_cycles(""), 0.35)
    end)
  end)
end

describe("the cost model of cypress", function()
  local function multiplies(length)
    local module = assert(wk.parse(([[
      define amdgpu_kernel void @test(ptr addrspace(1) %%out) {
        %%id = call i32 @llvm.r600.read.tidig.x()
        %%x0 = uitofp i32 %%id to float
        %s
        %%to = getelementptr float, ptr addrspace(1) %%out, i32 %%id
        store float %%result, ptr addrspace(1) %%to
        ret void
      }]]):format(chain("fmul float X, X", length))))
    local program = assert(wk.compile(module, { chip = "cypress", engine = "llvm" }))
    return assert(program:run("test", { grid = { 256 }, group = { 256 }, args = { wk.buffer(1024) } }))
  end

  it("gives a lone wave eight cycles for an ALU group, and a full SIMD four", function()
    local short, long = multiplies(20), multiplies(100)
    assert.equal(80 * 8, long.wave_cycles - short.wave_cycles)
    assert.near(80 * 4 * long.waves, long.cycles - short.cycles, 300)
  end)
end)
