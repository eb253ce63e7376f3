-- Usage: wavekiln count_blocks.lua [CHIP]
-- A pass that instruments mandelbrot.ll to count how many times work-items run each block.
local wk = require "wavekiln"

local width, height, limit = 16, 8, 20
local image_bytes = 4 * width * height
local blocks = {}

-- The counters lie behind the image, in the buffer that is the kernel's first parameter.
local count_blocks = wk.pass {
  name = "count-blocks",
  run = function(f)
    for i, block in ipairs(f.blocks) do
      blocks[i] = { name = tostring(block), depth = block.loop_depth }
      local b = f:before(block.start)
      local counter = b:add(f.parameters[1], image_bytes + 4 * block.index)
      b:build("atomic add memory(global align 4 atomic relaxed agent)", { counter, 1 })
    end
  end,
}

local module = assert(wk.read((arg[0]:gsub("[^/]*$", "mandelbrot.ll", 1))))
local pipeline = wk.pipeline("default"):insert_before(1, count_blocks)
local program = assert(wk.compile(module, { chip = arg[1] or "gfx1100", pipeline = pipeline }))

local memory = wk.buffer(image_bytes + 4 * #blocks)
assert(program:run("mandelbrot", {
  grid = { width, height },
  group = { 8, 8 },
  args = { memory, width, -2.0, -1.0, 2.5 / width, 2.0 / height, limit },
}))

local bytes, steps = memory:bytes(), 0
for i, block in ipairs(blocks) do
  local count = string.unpack("<I4", bytes, image_bytes + 4 * (i - 1) + 1)
  print(("%s, at loop depth %d, ran %d times"):format(block.name, block.depth, count))
end
for at = 1, image_bytes, 4 do steps = steps + string.unpack("<I4", bytes, at) end
print(("The image adds up to %d steps"):format(steps))
