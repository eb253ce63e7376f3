-- Shaders for every generation of the R600 family, run on the simulator.
local generate = require "tests.random.generate"
local r600 = require "tests.support.r600"
local system = require "scripts.lib.system"
local trial = require "tests.random.trial"
local wk = require "wavekiln"

local SHADER_CHIPS = r600.SHADER_CHIPS
local compile, floats, lines = r600.compile, r600.floats, r600.lines

describe("R600 shaders", function()
  for _, chip in ipairs(SHADER_CHIPS) do
    it("of the example transform a vertex and shade a pixel on " .. chip, function()
      local printed = system.output { arg[-1], "examples/r600_shaders.lua", chip }
      assert.matches("position\t12 24 36 1\ncolour\t0.5 0.5 0.5 1", printed, 1, true)
    end)

    it("sample, branch and kill on " .. chip, function()
      local program = assert(compile([[
define amdgpu_ps void @main(<4 x float> inreg %in) {
entry:
  %keep = extractelement <4 x float> %in, i32 2
  call void @llvm.r600.kill(float %keep)
  %at = shufflevector <4 x float> %in, <4 x float> zeroinitializer, <4 x i32> <i32 1, i32 0, i32 4, i32 4>
  %xy = bitcast <4 x float> %at to <4 x i32>
  %bits = call <4 x i32> @llvm.r600.txf(<4 x i32> %xy, i32 0, i32 0, i32 0, i32 2, i32 0, i32 0, i32 0,
    i32 0, i32 0)
  %texel = bitcast <4 x i32> %bits to <4 x float>
  br label %loop
loop:
  %colour = phi <4 x float> [%texel, %entry], [%doubled, %loop]
  %doubled = fadd <4 x float> %colour, %colour
  %red = extractelement <4 x float> %doubled, i32 0
  %dark = fcmp olt float %red, 10.0
  br i1 %dark, label %loop, label %end
end:
  call void @llvm.r600.store.swizzle(<4 x float> %doubled, i32 0, i32 0)
  ret void
}]], chip))
      local out = wk.buffer(48)
      local texture = wk.image { width = 2, height = 1, bytes = floats { 1, 2, 3, 4, 3, 1, 0, -1 } }
      assert(program:run("main", {
        grid = { 3 },
        args = { wk.buffer(string.pack("<" .. ("i4i4ff"):rep(3), 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, -1, 0)) },
        inputs = { pixel0 = out, texture2 = texture },
      }))
      assert.equal(floats { 16, 32, 48, 64, 12, 4, 0, -4, 0, 0, 0, 0 }, out:bytes())
    end)

    it("find the face of a cube, and index constants, on " .. chip, function()
      local program = assert(compile([[
define amdgpu_ps void @main(<4 x i32> inreg %in) {
  %n = extractelement <4 x i32> %in, i32 0
  %at = getelementptr <4 x float>, ptr addrspace(9) null, i32 %n
  %direction = load <4 x float>, ptr addrspace(9) %at
  %face = call <4 x float> @llvm.r600.cube(<4 x float> %direction)
  call void @llvm.r600.store.swizzle(<4 x float> %face, i32 0, i32 0)
  ret void
}]], chip))
      local out = wk.buffer(16)
      assert(program:run("main", {
        grid = { 1 },
        args = { wk.buffer(string.pack("<i4i12", 1, 0)) },
        inputs = { pixel0 = out, constants1 = floats { 9, 0, 0, 0, 1, 2, 4, 0 } },
      }))
      -- The coordinates t and s, twice the major axis, and the face of positive z.
      assert.same({ -2, 1, 8, 4, 17 }, { string.unpack("<ffff", out:bytes()) })
    end)

    it("reduce the range of a sine, and count bits, on " .. chip, function()
      local program = assert(compile([[
define amdgpu_vs void @main(<4 x i32> inreg %in) {
  %n = extractelement <4 x i32> %in, i32 0
  %x = uitofp i32 %n to float
  %sine = call float @llvm.sin(float %x)
  %bits = bitcast float %sine to i32
  %ones = call i32 @llvm.ctpop(i32 %n)
  %high = call i32 @llvm.ctlz(i32 %n, i1 false)
  %reversed = call i32 @llvm.bitreverse(i32 %n)
  %a = insertelement <4 x i32> poison, i32 %bits, i32 0
  %b = insertelement <4 x i32> %a, i32 %ones, i32 1
  %c = insertelement <4 x i32> %b, i32 %high, i32 2
  %d = insertelement <4 x i32> %c, i32 %reversed, i32 3
  %out = bitcast <4 x i32> %d to <4 x float>
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 2)
  ret void
}]], chip))
      local out = wk.buffer(16)
      local launch = { grid = { 1 }, args = { wk.buffer(string.pack("<i4i12", 23, 0)) } }
      launch.inputs = { parameter0 = out }
      assert(program:run("main", launch))
      local sine, ones, high, reversed = string.unpack("<fI4I4I4", out:bytes())
      assert.near(math.sin(23), sine, 1e-4)
      assert.same({ 4, 27, 0xe8000000 }, { ones, high, reversed })
    end)
  end
end)

local VERTICES = 70

-- `body` turns the vertex's number, %id, into %result. `constants` are buffer 3. Returns the statistics.
local function check(body, chip, expect, options, constants)
  local program = assert(compile("define amdgpu_vs void @main(i32 %id) {\nentry:\n" .. body .. [[

  %bits = bitcast i32 %result to float
  %out = insertelement <4 x float> poison, float %bits, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 2)
  ret void
}]], chip, options))
  local ids, expected, out = {}, {}, wk.buffer(16 * VERTICES)
  for id = 0, VERTICES - 1 do
    ids[id + 1] = string.pack("<I4I12", id, 0)
    expected[id + 1] = string.pack("<I4I12", expect(id) & 0xffffffff, 0)
  end
  local launch = { grid = { VERTICES }, args = { table.concat(ids) } }
  launch.inputs = { parameter0 = out, constants3 = constants }
  assert(program:run("main", launch))
  assert.equal(table.concat(expected), out:bytes())
  return program:stats("main")
end

for _, chip in ipairs(SHADER_CHIPS) do
  describe("a shader on " .. chip, function()
    it("indexes private memory that does not fit the GPRs", function()
      local stats = check([[
  %frame = alloca [200 x i32], addrspace(5)
  br label %fill
fill:
  %i = phi i32 [0, %entry], [%next, %fill]
  %cell = getelementptr i32, ptr addrspace(5) %frame, i32 %i
  %product = mul i32 %i, %id
  store i32 %product, ptr addrspace(5) %cell
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 200
  br i1 %more, label %fill, label %read
read:
  %own = getelementptr i32, ptr addrspace(5) %frame, i32 %id
  %last = getelementptr i32, ptr addrspace(5) %frame, i32 199
  %square = load i32, ptr addrspace(5) %own
  %multiple = load i32, ptr addrspace(5) %last
  %result = add i32 %square, %multiple]], chip, function(id) return id * id + 199 * id end)
      assert.equal(16 * 200, stats.scratch_bytes)
    end)

    it("spills in a loop, under every small budget", function()
      local body = "  br label %loop\nloop:\n  %turn = phi i32 [0, %entry], [%next, %loop]\n"
        .. lines(40, function(i) return (("  %v# = phi i32 [#, %entry], [%w#, %loop]"):gsub("#", i)) end)
        .. lines(40, function(i)
          return ("  %%w%d = call i32 @llvm.fshr(i32 %%v%d, i32 %%v%d, i32 %%v%d)")
            :format(i, i % 40 + 1, (i + 6) % 40 + 1, i)
        end) .. [[
  %next = add i32 %turn, 10
  %more = icmp ult i32 %next, %id
  br i1 %more, label %loop, label %end
end:
  %result = add i32 %w1, 0]]
      local function expect(id)
        local v = {}
        for i = 1, 40 do v[i] = i end
        for _ = 0, math.max(id - 1, 0) // 10 do
          local w = {}
          for i = 1, 40 do w[i] = (v[i % 40 + 1] << 32 | v[(i + 6) % 40 + 1]) >> v[i] % 32 & 0xffffffff end
          v = w
        end
        return v[1]
      end
      for budget = 4, 9 do
        local stats = check(body, chip, expect, { max_vgprs = budget })
        assert.is_true(stats.vgprs <= budget and stats.vgpr_spills > 0)
      end
    end)

    it("ends its exports once, although they are in a branch and in a loop", function()
      local program = assert(compile([[
define amdgpu_vs void @main(<4 x float> %in) {
entry:
  %x = extractelement <4 x float> %in, i32 0
  %positive = fcmp ogt float %x, 0.0
  br i1 %positive, label %keep, label %flip
keep:
  call void @llvm.r600.store.swizzle(<4 x float> %in, i32 60, i32 1)
  br label %loop
flip:
  %flipped = fneg <4 x float> %in
  call void @llvm.r600.store.swizzle(<4 x float> %flipped, i32 60, i32 1)
  br label %loop
loop:
  %sum = phi <4 x float> [%in, %keep], [%flipped, %flip], [%doubled, %loop]
  %doubled = fadd <4 x float> %sum, %sum
  call void @llvm.r600.store.swizzle(<4 x float> %doubled, i32 0, i32 2)
  %first = extractelement <4 x float> %doubled, i32 0
  %small = fcmp olt float %first, 8.0
  br i1 %small, label %loop, label %end
end:
  ret void
}]], chip))
      for _, sign in ipairs { 1, -1 } do
        local inputs = { position0 = wk.buffer(16), parameter0 = wk.buffer(16) }
        local vertex = floats { sign, 2 * sign, 3 * sign, 4 * sign }
        assert(program:run("main", { grid = { 1 }, args = { vertex }, inputs = inputs }))
        assert.equal(floats { 1, 2, 3, 4 }, inputs.position0:bytes())
        assert.equal(floats { 8, 16, 24, 32 }, inputs.parameter0:bytes())
      end
    end)

    it("tells a table of the module and global memory from constant buffers 1 and 2", function()
      local program, out = assert(compile([[
@table = addrspace(4) constant [2 x float] [float 10.0, float 20.0]
define amdgpu_ps void @main(i32 %n, ptr addrspace(1) %global) {
  %at0 = getelementptr float, ptr addrspace(4) @table, i32 %n
  %at1 = getelementptr <4 x float>, ptr addrspace(9) null, i32 %n
  %at2 = getelementptr <4 x float>, ptr addrspace(10) null, i32 %n
  %x = load float, ptr addrspace(4) %at0
  %first = load <4 x float>, ptr addrspace(9) %at1
  %second = load <4 x float>, ptr addrspace(10) %at2
  %w = load float, ptr addrspace(1) %global
  %mixed = shufflevector <4 x float> %first, <4 x float> %second, <4 x i32> <i32 0, i32 1, i32 6, i32 0>
  %more = insertelement <4 x float> %mixed, float %x, i32 0
  %out = insertelement <4 x float> %more, float %w, i32 3
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}]], chip)), wk.buffer(16)
      assert(program:run("main", {
        grid = { 1 },
        args = { string.pack("<i4i12", 1, 0), string.pack("<i4i12", 4, 0) },
        inputs = { pixel0 = out, buffer17 = floats { 0, 50 }, constants1 = floats { 0, 0, 0, 0, 0, 30, 0, 0 },
          constants2 = floats { 0, 0, 0, 0, 0, 0, 40, 0 } },
      }))
      assert.equal(floats { 20, 30, 40, 50 }, out:bytes())
    end)

    it("indexes dwords, shorts and bytes in a constant buffer", function()
      local bytes = {}
      for i = 1, 5 * VERTICES do bytes[i] = string.char(i * 37 % 256) end
      bytes = table.concat(bytes)
      for type, stride in pairs { i32 = 4, i16 = 2, i8 = 1, i64 = 4 } do
        local format = ({ i32 = "<i4", i16 = "<i2", i8 = "<i1", i64 = "<i8" })[type]
        check(([[
  %at = getelementptr [STRIDE x i8], ptr addrspace(11) null, i32 %id
  %x = load TYPE, ptr addrspace(11) %at, align STRIDE
  %wide = sext TYPE %x to i128
  %shifted = lshr i128 %wide, 4
  %result = trunc i128 %shifted to i32]]):gsub("%u+", { STRIDE = stride, TYPE = type }), chip,
          function(id) return string.unpack(format, bytes, stride * id + 1) >> 4 end, {}, bytes)
      end
    end)

    it("keeps a bit field through a second run of expand", function()
      local pipeline = wk.pipeline("default", chip):insert_before("canonical-cfg", "expand")
      check("  %shifted = lshr i32 %id, 2\n  %result = and i32 %shifted, 7", chip,
        function(id) return id >> 2 & 7 end, { pipeline = pipeline })
    end)

    it("writes some channels to two streams", function()
      local program = assert(compile([[
define amdgpu_vs void @main(<4 x float> %in) {
  %reversed = shufflevector <4 x float> %in, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  call void @llvm.r600.store.stream.output(<4 x float> %in, i32 0, i32 0, i32 15)
  call void @llvm.r600.store.stream.output(<4 x float> %reversed, i32 1, i32 3, i32 5)
  ret void
}]], chip))
      local vertices = floats { 1, 2, 3, 4, 5, 6, 7, 8 }
      local launch = { grid = { 2 }, args = { vertices } }
      launch.inputs = { stream0 = wk.buffer(32), stream3 = wk.buffer(40) }
      assert(program:run("main", launch))
      assert.equal(vertices, launch.inputs.stream0:bytes())
      assert.equal(floats { 0, 4, 0, 2, 0, 0, 8, 0, 6, 0 }, launch.inputs.stream3:bytes())
      launch.inputs.stream3 = wk.buffer(24)
      assert.matches("byte 12 of a vertex, and 'stream3' has 12", select(2, program:run("main", launch)))
    end)

    it("exports a shuffle with a zero and a one by its swizzle alone", function()
      local program, out = assert(compile([[
define amdgpu_ps void @main(<4 x float> %in) {
  %out = shufflevector <4 x float> %in, <4 x float> <float 0.0, float 1.0, float poison, float poison>,
    <4 x i32> <i32 2, i32 5, i32 2, i32 4>
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}]], chip)), wk.buffer(16)
      local pixel = floats { 5, 6, 7, 8 }
      assert(program:run("main", { grid = { 1 }, args = { pixel }, inputs = { pixel0 = out } }))
      assert.equal(floats { 7, 1, 7, 0 }, out:bytes())
      assert.equal(0, program:stats("main").alu_groups)
    end)

    it("takes the gradients of a quad", function()
      local program, out = assert(compile([[
define amdgpu_ps void @main(<4 x float> %in) {
  %across = call <4 x float> @llvm.r600.ddx(<4 x float> %in, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 1,
    i32 1, i32 1)
  %down = call <4 x float> @llvm.r600.ddy(<4 x float> %in, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 1,
    i32 1, i32 1)
  %out = shufflevector <4 x float> %across, <4 x float> %down, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}]], chip)), wk.buffer(64)
      local quad = floats { 1, 10, 0, 0, 3, 13, 0, 0, 6, 17, 0, 0, 8, 20, 0, 0 }
      assert(program:run("main", { grid = { 4 }, args = { quad }, inputs = { pixel0 = out } }))
      assert.equal(floats { 2, 3, 5, 7 }:rep(4), out:bytes())
    end)
  end)
end

describe("random programs, as vertex shaders,", function()
  for index, chip in ipairs { "r600", "rs880", "rv710", "rv770" } do
    it("agree with the interpreter on " .. chip, function()
      for seed = 4 * index - 3, 4 * index do
        local program = generate.program(seed, trial.features_of(chip), 6)
        local options = trial.options(seed, program, { chip = chip })
        assert.is_nil((trial.run(trial.case(seed, program), { options })))
      end
    end)
  end
end)
