-- Runs a fragment shader over an image on the simulator, and saves a PNG. netpbm reads and writes the files.
--   wavekiln examples/render.lua examples/ripples.frag ripples.png
-- The shader gets its place in the picture at location 0, the picture's size as push constants, and the image
-- as every texture that it has.
local wk = require "wavekiln"

local parser = require "argparse"("render.lua", "Run a fragment shader over an image, and save a PNG.")
parser:argument("shader", "GLSL, HLSL or SPIR-V.")
parser:argument("output", "The PNG to write.")
parser:option("--image", "A PNG for the shader's textures; by default a chequerboard.")
parser:option("--size", "Of the output.", "384x192")
parser:option("--chip", "The chip to compile for.", "gfx1100")
local given = parser:parse()
local width, height = given.size:match("^(%d+)x(%d+)$")
if not width then parser:error("the size must be WIDTHxHEIGHT") end
width, height = math.tointeger(width), math.tointeger(height)

local function quoted(path) return "'" .. path:gsub("'", [['\'']]) .. "'" end

local function read_png(path)
  local pipe = assert(io.popen(("pngtopam < %s | pamdepth 255 | ppmtoppm"):format(quoted(path))))
  local columns, rows, bytes = pipe:read("a"):match("^P6\n(%d+) (%d+)\n255\n(.*)$")
  assert(pipe:close() and bytes, path .. " cannot be read as a PNG")
  return bytes:gsub("...", "%0\255"), math.tointeger(columns), math.tointeger(rows)
end

local function write_png(path, rgb)
  local pipe = assert(io.popen("pamtopng > " .. quoted(path), "w"))
  pipe:write(("P6\n%d %d\n255\n"):format(width, height), rgb)
  assert(pipe:close(), path .. " cannot be written")
end

local function chequerboard()
  local light, dark = ("\235\225\205\255"):rep(16), ("\120\35\25\255"):rep(16)
  return ((light .. dark):rep(4):rep(16) .. (dark .. light):rep(4):rep(16)):rep(4), 128, 128
end

-- Each level averages four texels of the one before.
local function with_levels(bytes, columns, rows)
  local image, levels = { width = columns, height = rows, format = "rgba8_unorm" }, { bytes }
  while columns > 1 and rows > 1 do
    local above, row, halved = levels[#levels], 4 * columns, {}
    columns, rows = columns // 2, rows // 2
    for i = 0, 4 * columns * rows - 1 do
      local at = i // (4 * columns) * 2 * row + i // 4 % columns * 8 + i % 4 + 1
      local sum = above:byte(at) + above:byte(at + 4) + above:byte(at + row) + above:byte(at + row + 4)
      halved[i + 1] = string.char((sum + 2) // 4)
    end
    levels[#levels + 1] = table.concat(halved)
  end
  image.data, image.levels = table.concat(levels), #levels
  image.sampler = { filter = "linear", mip_filter = "linear", addressing = "repeat" }
  return image
end

local program = assert(wk.compile(assert(wk.read(given.shader)), { chip = given.chip }))
local image, sets = with_levels((given.image and read_png or chequerboard)(given.image)), {}
for _, binding in ipairs(program:reflect().bindings) do
  sets[binding.set] = sets[binding.set] or {}
  sets[binding.set][binding.binding] = image
end

-- The default triangle reaches twice as far as the picture, first downwards and then to the right.
local result = assert(program:shade {
  width = width, height = height, sets = sets, push_constants = string.pack("ff", width, height),
  varyings = { [0] = { { 0, 0 }, { 0, 2 }, { 2, 0 } } },
})

local function byte(value) return value > 0 and math.floor(math.min(value, 1) * 255 + 0.5) or 0 end
write_png(given.output, (result.outputs[0]:gsub(("."):rep(16), function(pixel)
  local red, green, blue = string.unpack("fff", pixel)
  return string.char(byte(red), byte(green), byte(blue))
end)))
print(("%s: %d by %d pixels, in %d waves of %d instructions each on %s"):format(given.output, width, height,
  result.counters.waves, result.counters.instructions // result.counters.waves, given.chip))
