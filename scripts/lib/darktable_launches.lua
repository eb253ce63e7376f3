-- Small launches of some of darktable's kernels, on smooth made-up pictures.
local wk = require "wavekiln"

local SIDE, TILE = 32, 16

local function floats(count, value)
  local packed = {}
  for i = 1, count do packed[i] = string.pack("f", value(i - 1)) end
  return table.concat(packed)
end

local function shade(i) return 0.5 + 0.3 * math.sin(i / 7) + 0.15 * math.cos(i / 53) end

local function input(count) return wk.buffer(floats(count, shade)) end
local function output(count) return wk.buffer(4 * count) end
local function blank() return wk.image { width = SIDE, height = SIDE } end
local function picture()
  return wk.image { width = SIDE, height = SIDE, bytes = floats(4 * SIDE * SIDE, shade) }
end
local function vector(...) return string.pack(("f"):rep(select("#", ...)), ...) end

local function over_pixels(...) return { grid = { SIDE, SIDE }, group = { TILE, TILE }, args = { ... } } end
local function over_lines(...) return { grid = { SIDE }, group = { SIDE }, args = { ... } } end

local PIXELS, BAYER = SIDE * SIDE, 0x94949494

-- File, kernel and launch.
return {
  { "atrous", "eaw_decompose", over_pixels(picture(), blank(), blank(), SIDE, SIDE, 1, 0.5, input(25)) },
  { "bilateral", "blur_line",
    { grid = { TILE, TILE }, group = { TILE, TILE },
      args = { input(TILE * TILE * SIDE), output(TILE * TILE * SIDE), 1, TILE, TILE * TILE, TILE, TILE,
      SIDE } } },
  { "bilateral", "slice", over_pixels(picture(), blank(), input(1000), SIDE, SIDE, 10, 10, 10, 4.0, 0.25,
    0.5) },
  { "blurs", "convolve", over_pixels(picture(), picture(), blank(), SIDE, SIDE, 2) },
  { "demosaic_ppg", "clip_and_zoom", over_pixels(picture(), blank(), SIDE, SIDE, 0, 0, SIDE, SIDE, 0.5) },
  { "demosaic_rcd", "rcd_step_4_1", over_pixels(input(PIXELS), output(PIXELS), output(PIXELS), SIDE, SIDE,
    BAYER) },
  { "denoiseprofile", "denoiseprofile_decompose",
    over_pixels(picture(), blank(), blank(), SIDE, SIDE, 1, 2.0, input(25)) },
  { "extended", "vignette", over_pixels(picture(), blank(), SIDE, SIDE, vector(0.06, 0.06), vector(1, 1),
    vector(2, 0.5), 0.4, 0.5, -0.5, -0.5, 1 / 256, 0) },
  { "gaussian", "gaussian_column_4c", over_lines(input(4 * PIXELS), output(4 * PIXELS), SIDE, SIDE,
    0.2, 0.1, 0.15, 0.05, -0.6, 0.1, 0.6, 0.4, vector(1, 1, 1, 1), vector(0, 0, 0, 0)) },
  { "hazeremoval", "hazeremoval_box_min_x", over_lines(SIDE, SIDE, picture(), blank(), 3) },
  { "locallaplacian", "gauss_reduce", over_pixels(picture(), blank(), SIDE, SIDE) },
  { "nlmeans", "nlmeans_dist",
    over_pixels(picture(), output(PIXELS), SIDE, SIDE, string.pack("i4i4", 2, 1), 1.0, 0.5) },
  { "sharpen", "sharpen_hblur",
    { grid = { SIDE, SIDE }, group = { SIDE, 1 },
      args = { picture(), blank(), input(9), 4, SIDE, SIDE, SIDE, wk.shared(4 * (SIDE + 8)) } } },
}
