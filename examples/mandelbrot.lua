-- Usage: wavekiln mandelbrot.lua [CHIP]
-- Compiles mandelbrot.ll, shows its listing and statistics, runs it on the simulator and draws the result.
local wk = require "wavekiln"

local chip = arg[1] or "gfx1100"
local width, height, limit = 72, 24, 40

local module = assert(wk.read((arg[0]:gsub("%.lua$", ".ll"))))
local program = assert(wk.compile(module, { chip = chip }))
print(assert(program:asm()))

local stats = assert(program:stats("mandelbrot"))
print(("%s: %d instructions in %d bytes, %d VGPRs, %d SGPRs, %d waves per SIMD\n"):format(
  chip, stats.instructions, stats.code_bytes, stats.vgprs, stats.sgprs, stats.waves))

local steps = wk.buffer(4 * width * height)
local counters = assert(program:run("mandelbrot", {
  grid = { width, height },
  group = { 8, 8 },
  args = { steps, width, -2.1, -1.15, 2.9 / width, 2.4 / height, limit },
}))

local shades, bytes = "   ..::--==++**", steps:bytes()
for y = 0, height - 1 do
  local row = {}
  for x = 0, width - 1 do
    local count = string.unpack("<I4", bytes, 4 * (y * width + x) + 1)
    local shade = math.min(count, #shades)
    row[x + 1] = count == limit and "@" or shades:sub(shade, shade)
  end
  print(table.concat(row))
end
print(("\nThe simulator ran %d instructions in %d waves."):format(counters.instructions, counters.waves))
