-- What only shaders and ray tracers use, run on the simulator: with our code, and then with LLVM's.
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local float, half = lanes.float, lanes.half

local function floats(...) return string.pack(("f"):rep(select("#", ...)), ...) end

local function compile(source, chip, engine)
  local module = assert(wk.parse(source, "shader.ll"))
  return assert(wk.compile(module, { chip = chip, os = "none", engine = engine }))
end

describe("16-bit interpolation", function()
  local SHADER = [[
    define amdgpu_ps void @main(i32 inreg %m0, <2 x float> %weights) {
      %i = extractelement <2 x float> %weights, i32 0
      %j = extractelement <2 x float> %weights, i32 1
      $0 $1
      call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %x0, float %x1, float 0.0, float 1.0, i1 1, i1 1)
      ret void
    }]]
  local FROM_LDS = [[
    %part$h = call float @llvm.amdgcn.interp.p1.f16(float %i, i32 1, i32 2, i1 $h, i32 %m0)
    %half$h = call half @llvm.amdgcn.interp.p2.f16(float %part$h, float %j, i32 1, i32 2, i1 $h, i32 %m0)]]
  local FROM_REGISTERS = [[
    %terms$h = call float @llvm.amdgcn.lds.param.load(i32 1, i32 2, i32 %m0)
    %part$h = call float @llvm.amdgcn.interp.inreg.p10.f16(float %terms$h, float %i, float %terms$h, i1 $h)
    %half$h = call half @llvm.amdgcn.interp.inreg.p2.f16(float %terms$h, float %j, float %part$h, i1 $h)]]
  local TO_ZERO = FROM_REGISTERS:gsub("inreg%.(p%d+)", "%1.rtz")

  -- The last pixel's low half comes to 2054 and three quarters of the step between two halves.
  local function check(chip, steps, engine, rounded)
    local source = SHADER:gsub("%$(%d)", function(h)
      return ((steps .. " %x$h = fpext half %half$h to float"):gsub("%$h", h))
    end)
    local function term(low, high) return string.pack("<I4I4I4I4", 0, half(high) << 16 | half(low), 0, 0) end
    local out = wk.buffer(64)
    assert(compile(source, chip, engine):run("main", { grid = { 4 },
      args = { floats(0, 1, 0, 1024), floats(0, 0, 1, 1.625) },
      inputs = { s0 = 0, pixel0 = out, attribute2 = term(1, -8) .. term(2, 0.5) .. term(4, 16) } }))
    assert.equal(floats(1, -8, 0, 1, 3, -7.5, 0, 1, 5, 8, 0, 1, rounded, 530, 0, 1), out:bytes())
  end

  for chip, steps in pairs { gfx803 = FROM_LDS, gfx810 = FROM_LDS, gfx900 = FROM_LDS, gfx1030 = FROM_LDS,
    gfx1100 = FROM_REGISTERS, gfx1200 = FROM_REGISTERS } do
    it("takes either half of an attribute on " .. chip, function()
      check(chip, steps, "native", 2056)
      check(chip, steps, "llvm", 2056)
    end)
  end

  it("rounds towards zero", function()
    check("gfx1100", TO_ZERO, "native", 2054)
    check("gfx1100", TO_ZERO, "llvm", 2054)
  end)
end)

describe("a shader with results", function()
  -- It ends with a load in flight, and with its two sides of a branch joined.
  local SHADER = [[
    define amdgpu_vs { i32, float, float } @main(ptr addrspace(1) inreg %table, i32 inreg %bias, i32 %id) {
      %odd = trunc i32 %id to i1
      br i1 %odd, label %early, label %late
    early:
      ret { i32, float, float } { i32 u0x40400000, float -1.0, float -2.0 }
    late:
      %at = getelementptr float, ptr addrspace(1) %table, i32 %id
      %x = load float, ptr addrspace(1) %at
      %sum = add i32 %bias, %id
      %y = sitofp i32 %sum to float
      %first = insertvalue { i32, float, float } { i32 u0x40400000, float poison, float poison }, float %y, 1
      %all = insertvalue { i32, float, float } %first, float %x, 2
      ret { i32, float, float } %all
    }]]
  local EPILOGUE = "v_mov_b32 v2, s0\nexp pos0 v0, v1, v2, v2 done\ns_endpgm\n"

  for _, chip in ipairs { "gfx700", "gfx900", "gfx1030", "gfx1100", "gfx1200" } do
    it("falls into the epilogue that a driver puts behind it on " .. chip, function()
      local listing, count = compile(SHADER, chip):asm():gsub("\t%.size main, %d+\n", EPILOGUE)
      assert.equal(1, count)
      local out = wk.buffer(48)
      assert(assert(wk.assemble(listing)):run("main", { grid = { 3 },
        args = { string.pack("i4i4i4", 0, 1, 2) },
        inputs = { s0 = wk.buffer(floats(10, 20, 30)), s2 = 5, position0 = out } }))
      assert.equal(floats(5, 10, 3, 3, -1, -2, 3, 3, 7, 30, 3, 3), out:bytes())
    end)
  end
end)

describe("a ray", function()
  -- Node 5 has four boxes of side 1 on the z axis, of which the second lies beside it. Node 16 is a triangle.
  local function box(x, z) return floats(x, 0, z, x + 1, 1, z + 1) end
  local NODES = string.pack("<I4I4I4I4", 100, 101, 102, 103)
    .. box(0, 30) .. box(5, 5) .. box(0, 10) .. box(0, 20)
    .. ("\0"):rep(16) .. floats(0, 0, 8, 4, 0, 8, 0, 4, 8) .. ("\0"):rep(28)

  local function case(node_type, node, wanted)
    return { type = "<4 x i32>", memory = NODES, wanted = wanted,
      given = function(lane) return node, float(lane + 0.5), float(lane / 8) end,
      code = ([[
        %address = ptrtoint ptr addrspace(1) %memory to i64
        %base = lshr i64 %address, 8
        %low = or i64 %base, u0x8000000000000000
        %both = insertelement <2 x i64> <i64 0, i64 u0x8100000000000002>, i64 %low, i32 0
        %words = bitcast <2 x i64> %both to <4 x i32>
        %wide = zext i32 %a to i64
        %extent = bitcast i32 %b to float
        %x = bitcast i32 %c to float
        %origin = insertelement <3 x float> <float 0.5, float 0.5, float 0.0>, float %x, i32 $axis
        %r = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray($node, float %extent, <3 x float> %origin,
          <3 x float> <float 0.0, float 0.0, float 1.0>,
          <3 x float> <float 0x7ff0000000000000, float 0x7ff0000000000000, float 1.0>, <4 x i32> %words)]])
        :gsub("%$(%a+)", { node = node_type == "i32" and "i32 %a" or "i64 %wide",
          axis = node == 5 and 2 or 0 }) }
  end

  local function boxes_hit(lane)
    local function child(id, z) return z - lane / 8 < lane + 0.5 and id or -1 end
    return child(102, 10), child(103, 20), child(100, 30), -1
  end

  local function triangle_hit(lane)
    if lane / 8 + 0.5 > 4 then return float(math.huge), float(1) end
    return float(-128), float(-16), lane > 0 and float(-lane / 2) or nil
  end

  for _, chip in ipairs { "gfx1030", "gfx1100", "gfx1200" } do
    it("meets boxes in order, and a triangle, on " .. chip, function()
      for _, engine in ipairs { "native", "llvm" } do
        lanes.check(chip, case("i32", 5, boxes_hit), engine)
        lanes.check(chip, case("i64", 16, triangle_hit), engine)
      end
    end)
  end
end)

describe("a multisampled image", function()
  -- Four samples of 64 by 1 dwords. The descriptor has gfx11's layout, and %memory holds the texels.
  local DESCRIBED = [[
    %address = ptrtoint ptr addrspace(1) %memory to i64
    %base = lshr i64 %address, 8
    %low = or i64 %base, u0xc140000000000000
    %all = insertelement <4 x i64> <i64 0, i64 u0xe0020fac0000000f, i64 0, i64 0>, i64 %low, i32 0
    %words = bitcast <4 x i64> %all to <8 x i32>]]
  local TEXELS = lanes.pack("<I4", 256, function(i) return 1000 + i end)

  it("gives one sample, or one channel of four", function()
    for _, engine in ipairs { "native", "llvm" } do
      lanes.check("gfx1100", { memory = TEXELS, code = DESCRIBED .. [[
        %sample = and i32 %lane, 3
        %r = call i32 @llvm.amdgcn.image.load.2dmsaa.i32.i32(i32 1, i32 %lane, i32 0, i32 %sample,
          <8 x i32> %words, i32 0, i32 0)]],
        wanted = function(lane) return 1000 + lane % 4 * 64 + lane end }, engine)
      lanes.check("gfx1100", { memory = TEXELS, type = "<4 x i32>", code = DESCRIBED .. [[
        %r = call <4 x i32> @llvm.amdgcn.image.msaa.load.2dmsaa.v4i32.i32(i32 1, i32 %lane, i32 0, i32 0,
          <8 x i32> %words, i32 0, i32 0)]],
        wanted = function(lane) return 1000 + lane, 1064 + lane, 1128 + lane, 1192 + lane end }, engine)
    end
  end)
end)
