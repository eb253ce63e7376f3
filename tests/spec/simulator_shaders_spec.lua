-- Vertex and pixel shaders on both cores. llc's code proves the simulator, which then judges ours.
local wk = require "wavekiln"

local function floats(...) return string.pack(("f"):rep(select("#", ...)), ...) end

local function run(source, options, launch)
  assert(assert(wk.compile(assert(wk.parse(source)), options)):run("main", launch))
end

describe("a GCN", function()
  local vertex = [[
    define amdgpu_vs void @main(ptr addrspace(4) inreg %positions, float inreg %scale, i32 %id) {
      %at = getelementptr float, ptr addrspace(4) %positions, i32 %id
      %x = load float, ptr addrspace(4) %at
      %scaled = fmul float %x, %scale
      call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %scaled, float %x, float 0.0, float 1.0, i1 1,
        i1 0)
      ret void
    }]]

  -- Exports an attribute, its horizontal derivative, and a texel. Pixels whose attribute is above the limit
  -- are killed, or demoted before the derivative is taken.
  local pixel = [[
    define amdgpu_ps void @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %m0,
                                float inreg %limit, <2 x float> %weights) {
      %i = extractelement <2 x float> %weights, i32 0
      %j = extractelement <2 x float> %weights, i32 1
      $interpolate
      %keep = fcmp ole float %x, %limit
      $before
      %left = call float @llvm.amdgcn.update.dpp.f32(float poison, float %x, i32 160, i32 15, i32 15, i1 1)
      %right = call float @llvm.amdgcn.update.dpp.f32(float poison, float %x, i32 245, i32 15, i32 15, i1 1)
      %difference = fsub float %right, %left
      %slope = call float @llvm.amdgcn.wqm.f32(float %difference)
      %texel = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %x, float %j, <8 x i32> %image,
        <4 x i32> %sampler, i1 0, i32 0, i32 0)
      $after
      call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %x, float %slope, float %texel, float 1.0, i1 1,
        i1 1)
      ret void
    }]]
  local branching = [[
    define amdgpu_ps void @main(i32 inreg %which, float %x) {
      %keep = fcmp ogt float %x, 0.0
      call void @llvm.amdgcn.kill(i1 %keep)
      %first = icmp eq i32 %which, 0
      br i1 %first, label %one, label %other
    one:
      call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %x, float 0.0, float 0.0, float 0.0, i1 1, i1 1)
      ret void
    other:
      call void @llvm.amdgcn.exp.f32(i32 1, i32 1, float %x, float 0.0, float 0.0, float 0.0, i1 1, i1 1)
      ret void
    }]]
  local from_lds = [[
    %part = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 2, i32 %m0)
    %x = call float @llvm.amdgcn.interp.p2(float %part, float %j, i32 1, i32 2, i32 %m0)]]
  local from_registers = [[
    %terms = call float @llvm.amdgcn.lds.param.load(i32 1, i32 2, i32 %m0)
    %part = call float @llvm.amdgcn.interp.inreg.p10(float %terms, float %i, float %terms)
    %x = call float @llvm.amdgcn.interp.inreg.p2(float %terms, float %j, float %part)]]
  local discards = {
    kills = { before = "", after = "call void @llvm.amdgcn.kill(i1 %keep)" },
    demotes = { before = "call void @llvm.amdgcn.wqm.demote(i1 %keep)", after = "" },
  }

  for _, engine in ipairs { "llvm", "native" } do
    for _, chip in ipairs { "gfx900", "gfx1030", "gfx1100", "gfx1200" } do
      local options, where = { chip = chip, os = "none", engine = engine },
        (" on %s with %s"):format(chip, engine)

      it("vertex shader exports positions" .. where, function()
        local out = wk.buffer(32)
        run(vertex, options, { grid = { 2 }, args = { string.pack("i4i4", 2, 0) },
          inputs = { s0 = wk.buffer(floats(1, 2, 3)), s2 = 10.0, position0 = out } })
        assert.equal(floats(30, 3, 0, 1, 10, 1, 0, 1), out:bytes())
      end)

      it("pixel shader that exports in branches leaves no killed pixel valid" .. where, function()
        for x, expected in pairs { [-1] = "\0\0", [1] = "\1\0" } do
          local survivors = wk.buffer(2)
          run(branching, options,
            { grid = { 2 }, args = { floats(x, -1) }, inputs = { s0 = 1, survivors = survivors } })
          assert.equal(expected, survivors:bytes())
        end
      end)

      local in_registers = chip:find "^gfx1[12]"
      for verb, parts in pairs(discards) do
        it(("pixel shader interpolates, takes derivatives over helpers and %s%s"):format(verb, where),
          function()
          parts.interpolate = in_registers and from_registers or from_lds
          local function shade(limit)
            local out = wk.buffer(64)
            run(pixel:gsub("%$(%a+)", parts), options,
              { grid = { 4 }, args = { floats(0, 1, 0, 1), floats(0, 0, 1, 1) },
              inputs = { s0 = wk.image { width = 8, height = 1, channels = "r",
                bytes = floats(0, 10, 20, 30, 40, 50, 60, 70) },
                s8 = wk.sampler(), s12 = 0, s13 = limit, coverage = "\1\0\1\1", pixel0 = out,
                attribute2 = floats(0, 1, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0) } })
            return out:bytes()
          end
          assert.equal(floats(1, 2, 10, 1, 0, 0, 0, 0, 5, 2, 50, 1, 0, 0, 0, 0), shade(6.0))
          assert.equal(("\0"):rep(64), shade(0.0))
        end)
      end
    end
  end
end)

describe("an R600", function()
  local vertex = [[
    define amdgpu_vs void @main(<4 x float> inreg %ids, <4 x float> inreg %position) {
      %row = load <4 x float>, ptr addrspace(8) getelementptr (<4 x float>, ptr addrspace(8) null, i32 1)
      %dot = call float @llvm.r600.dot4(<4 x float> %position, <4 x float> %row)
      %out = insertelement <4 x float> %position, float %dot, i32 1
      call void @llvm.r600.store.swizzle(<4 x float> %out, i32 60, i32 1)
      call void @llvm.r600.store.swizzle(<4 x float> %row, i32 0, i32 2)
      ret void
    }]]
  local pixel = [[
    define amdgpu_ps void @main(<4 x float> inreg %at) {
      %texel = call <4 x float> @llvm.r600.tex(<4 x float> %at, i32 0, i32 0, i32 0, i32 3, i32 1, i32 1,
        i32 1,
        i32 1, i32 1)
      %alive = extractelement <4 x float> %at, i32 2
      call void @llvm.r600.kill(float %alive)
      call void @llvm.r600.store.swizzle(<4 x float> %texel, i32 0, i32 0)
      ret void
    }]]

  for _, chip in ipairs { "r600", "rv770", "cypress", "cayman" } do
    local options = { chip = chip, engine = "llvm" }

    it("vertex shader reads constants and exports on " .. chip, function()
      local positions, parameters = wk.buffer(16 * 70), wk.buffer(16 * 70)
      run(vertex, options, { grid = { 70 }, args = { wk.buffer(16 * 70), floats(1, 2, 3, 4):rep(70) },
        inputs = { constants0 = floats(0, 0, 0, 0, 1, 10, 100, 1000), position0 = positions,
          parameter0 = parameters } })
      assert.equal(floats(1, 4321, 3, 4):rep(70), positions:bytes())
      assert.equal(floats(1, 10, 100, 1000):rep(70), parameters:bytes())
    end)

    it("pixel shader samples and kills on " .. chip, function()
      local out = wk.buffer(48)
      run(pixel, options, { grid = { 3 }, args = { floats(0.75, 0, 1, 0, 0.75, 0, -1, 0, 0.25, 0, 1, 0) },
        inputs = { texture3 = wk.image { width = 2, height = 1, bytes = floats(1, 2, 3, 4, 5, 6, 7, 8) },
          sampler1 = wk.sampler(), pixel0 = out } })
      assert.equal(floats(5, 6, 7, 8, 0, 0, 0, 0, 1, 2, 3, 4), out:bytes())
    end)
  end
end)
