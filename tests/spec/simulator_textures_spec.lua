-- Image instructions that no shader of lavapipe_spec reaches. llc chooses the address registers, so these
-- check
-- the simulator's idea of their order against LLVM's.
local wk = require "wavekiln"
local descriptors = require "wavekiln.shade_descriptors"

local ADDRESS = 0x500000000

local function floats(...) return string.pack(("f"):rep(select("#", ...)), ...) end

-- A texel is 100 times its level, plus its place in the level.
local function ramp(...)
  local parts = {}
  for level, texels in ipairs { ... } do
    for i = 0, texels - 1 do parts[#parts + 1] = floats(100 * (level - 1) + i) end
  end
  return table.concat(parts)
end

local plane = { { width = 4, height = 4, levels = 3 }, { dim = "2d" }, ramp(16, 4, 1) }
local volume = { { width = 4, height = 4, depth = 4, levels = 2 }, { dim = "3d" }, ramp(64, 8) }
local samples = { { width = 2, samples = 4 }, { dim = "2d", multisampled = true }, ramp(8) }

local SAMPLE = ", <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)"
local LOAD = ", <8 x i32> %image, i32 0, i32 0)"

-- `reduction` is the sampler's field for a minimum or a maximum.
local function fetched(chip, generation, image, call, sampler, reduction)
  local layout, out = descriptors.layouts[generation], wk.buffer(16)
  image[1].format = "r32_float"
  local shape, words = descriptors.image_shape(image[1], image[2].dim, "it"),
    descriptors.sampler(layout, sampler or {})
  local source = [[
    define amdgpu_ps void @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler,
      ptr addrspace(1) inreg %out) {
      %texel = call <4 x float> @llvm.amdgcn.image.]] .. call .. [[

      store <4 x float> %texel, ptr addrspace(1) %out
      ret void
    }]]
  local program = assert(wk.compile(assert(wk.parse(source)), { chip = chip, os = "none", engine = "llvm" }))
  assert(program:run("main", { grid = { 1 }, inputs = {
    s0 = image[3] and descriptors.image(layout, ADDRESS, shape, image[2]) or ("\0"):rep(32),
    s8 = string.pack("<I4", string.unpack("<I4", words) | (reduction or 0) << 29) .. words:sub(5),
    s12 = out, ["memory" .. ADDRESS] = image[3],
  } }))
  local first, second, third, fourth = string.unpack("ffff", out:bytes())
  return first, second, third, fourth
end

for chip, generation in pairs { gfx900 = "gfx9", gfx1030 = "gfx10_3", gfx1200 = "gfx12" } do
  describe("on " .. chip .. " the texture unit", function()
    local function fetch(...) return fetched(chip, generation, ...) end

    it("takes 16-bit coordinates, levels and gradients", function()
      assert.equal(105,
        (fetch(volume, "sample.l.3d(i32 15, half 0.75, half 0.25, half 0.75, half 1.0" .. SAMPLE)))
      assert.equal(102, (fetch(plane, "load.mip.2d(i32 15, i16 0, i16 1, i16 1" .. LOAD)))
      assert.equal(101, (fetch(plane,
        "sample.d.2d(i32 15, half 0.0, half 0.0, half 0.0, half 0.5, half 0.75, half 0.25" .. SAMPLE)))
    end)

    it("keeps a level above its clamp", function()
      assert.equal(200, (fetch(plane,
        "sample.d.cl.2d(i32 15, float 0.0, float 0.0, float 0.0, float 0.0, float 0.5, float 0.5, float 2.0"
          .. SAMPLE)))
    end)

    it("reduces a footprint by weight, to its least or to its most", function()
      for reduction, expected in pairs { [0] = 7.5, 5, 10 } do
        assert.equal(expected,
          (fetch(plane, "sample.lz.2d(i32 15, float 0.5, float 0.5" .. SAMPLE, { filter = "linear" },
            reduction)))
      end
    end)

    it("reads zeros from a missing level, and where nothing is bound", function()
      assert.equal(0, (fetch(plane, "load.mip.2d(i32 15, i32 0, i32 0, i32 3" .. LOAD)))
      assert.same({ 0, 0, 0, 0 },
        { fetch({ plane[1], plane[2] }, "sample.lz.2d(i32 15, float 0.5, float 0.5" .. SAMPLE) })
    end)

    if generation == "gfx12" then
      it("loads four samples at once", function()
        assert.same({ 1, 3, 5, 7 }, { fetch(samples, "msaa.load.2dmsaa(i32 1, i32 1, i32 0, i32 0" .. LOAD) })
      end)

      it("refuses to sample a volume as a plane", function()
        assert.error_matches(function() fetch(volume,
          "sample.lz.2d(i32 15, float 0.5, float 0.5" .. SAMPLE) end,
          "cannot sample the type of image")
      end)
    end
  end)
end
