-- Small launches of some of darktable's kernels, on smooth made-up pictures.
local wk = require "wavekiln"

local TILE, BAYER = 16, 0x94949494

local function floats(count, value)
  local packed = {}
  for i = 1, count do packed[i] = string.pack("f", value(i - 1)) end
  return table.concat(packed)
end

local function shade(i) return 0.5 + 0.3 * math.sin(i / 7) + 0.15 * math.cos(i / 53) end

local function input(count) return wk.buffer(floats(count, shade)) end
local function output(count) return wk.buffer(4 * count) end
local function vector(...) return string.pack(("f"):rep(select("#", ...)), ...) end

--- File, kernel and launch, for square pictures of this side: a multiple of 16, up to 256.
local function of_side(side)
  local pixels = side * side
  local function blank() return wk.image { width = side, height = side } end
  local function picture()
    return wk.image { width = side, height = side, bytes = floats(4 * pixels, shade) }
  end
  local function over_pixels(...) return { grid = { side, side }, group = { TILE, TILE }, args = { ... } } end
  local function over_lines(...) return { grid = { side }, group = { side }, args = { ... } } end
  return {
    { "atrous", "eaw_decompose", over_pixels(picture(), blank(), blank(), side, side, 1, 0.5, input(25)) },
    { "bilateral", "blur_line",
      { grid = { TILE, TILE }, group = { TILE, TILE },
        args = { input(TILE * TILE * side), output(TILE * TILE * side), 1, TILE, TILE * TILE, TILE, TILE,
        side } } },
    { "bilateral", "slice",
      over_pixels(picture(), blank(), input(1000), side, side, 10, 10, 10, side / 8, 0.25, 0.5) },
    { "blurs", "convolve", over_pixels(picture(), picture(), blank(), side, side, 2) },
    { "demosaic_ppg", "clip_and_zoom", over_pixels(picture(), blank(), side, side, 0, 0, side, side, 0.5) },
    { "demosaic_rcd", "rcd_step_4_1", over_pixels(input(pixels), output(pixels), output(pixels), side, side,
      BAYER) },
    { "denoiseprofile", "denoiseprofile_decompose",
      over_pixels(picture(), blank(), blank(), side, side, 1, 2.0, input(25)) },
    { "extended", "vignette", over_pixels(picture(), blank(), side, side, vector(1.92 / side, 1.92 / side),
      vector(1, 1), vector(2, 0.5), 0.4, 0.5, -0.5, -0.5, 1 / 256, 0) },
    { "gaussian", "gaussian_column_4c", over_lines(input(4 * pixels), output(4 * pixels), side, side,
      0.2, 0.1, 0.15, 0.05, -0.6, 0.1, 0.6, 0.4, vector(1, 1, 1, 1), vector(0, 0, 0, 0)) },
    { "hazeremoval", "hazeremoval_box_min_x", over_lines(side, side, picture(), blank(), 3) },
    { "locallaplacian", "gauss_reduce", over_pixels(picture(), blank(), side, side) },
    { "nlmeans", "nlmeans_dist",
      over_pixels(picture(), output(pixels), side, side, string.pack("i4i4", 2, 1), 1.0, 0.5) },
    { "sharpen", "sharpen_hblur",
      { grid = { side, side }, group = { side, 1 },
        args = { picture(), blank(), input(9), 4, side, side, side, wk.shared(4 * (side + 8)) } } },
  }
end

local launches = of_side(32)
launches.of_side = of_side
return launches
