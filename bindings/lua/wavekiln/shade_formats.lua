-- The formats of texels and vertex inputs, by names such as "rgba8_unorm".
local check = require "wavekiln.check"

local formats = {}

-- Before gfx10 a descriptor has two numbers: one for the channels' widths and one for their kind. Later
-- chips number the pairs that exist, kind after kind: from `first`, or from `after` behind 8_8_8_8_UNORM.
local shapes = {
  r8 = { channels = 1, bytes = 1, data = 1, first = 1, srgb = 0 },
  r16 = { channels = 1, bytes = 2, data = 2, first = 7 },
  rg8 = { channels = 2, bytes = 2, data = 3, first = 14, srgb = 1 },
  r32 = { channels = 1, bytes = 4, data = 4, first = 20 },
  rg16 = { channels = 2, bytes = 4, data = 5, first = 23 },
  rg11b10 = { channels = 3, bytes = 4, data = 6 },
  rgb10a2 = { channels = 4, bytes = 4, data = 9, after = -6 },
  rgba8 = { channels = 4, bytes = 4, data = 10, after = 0, srgb = 2 },
  bgra8 = { channels = 4, bytes = 4, data = 10, after = 0, srgb = 2, selects = { 6, 5, 4, 7 } },
  rg32 = { channels = 2, bytes = 8, data = 11, after = 6 },
  r64 = { channels = 2, bytes = 8, data = 11, after = 6 },
  rgba16 = { channels = 4, bytes = 8, data = 12, after = 9 },
  rgb32 = { channels = 3, bytes = 12, data = 13, after = 16 },
  rgba32 = { channels = 4, bytes = 16, data = 14, after = 19 },
}

local old_kinds = { unorm = 0, snorm = 1, uscaled = 2, sscaled = 3, uint = 4, sint = 5, float = 7, srgb = 9 }

local narrow_kinds = { "unorm", "snorm", "uscaled", "sscaled", "uint", "sint" }
local kinds_by_ending = {
  ["8"] = narrow_kinds, a2 = narrow_kinds, b10 = { "float" }, ["64"] = { "uint", "sint" },
  ["16"] = { "unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "float" },
  ["32"] = { "uint", "sint", "float" },
}

local by_name = {}
for prefix, shape in pairs(shapes) do
  local kinds = kinds_by_ending[prefix:match("%a%d+$")] or kinds_by_ending[prefix:match("%d+$")]
  for i, kind in ipairs(kinds) do
    by_name[prefix .. "_" .. kind] = { shape = shape, kind = kind, rank = i - 1 }
  end
  by_name[prefix .. "_srgb"] = shape.srgb and { shape = shape, kind = "srgb" }
end
by_name.d32_float = by_name.r32_float

local function numbered(format, layout)
  local shape = format.shape
  if format.kind == "srgb" then return layout.first_srgb + shape.srgb end
  if not shape.first and not shape.after then return layout.small_floats end
  return (shape.first or layout.first_8888 + shape.after) + format.rank
end

--- What a descriptor says of a format: `selects`, and `number` or else `data` and `kind`. `bytes` is a
--- texel's.
function formats.describe(name, layout)
  local format = check.choice(name, by_name, "format")
  local shape, selects = format.shape, {}
  for i = 1, 4 do selects[i] = i <= shape.channels and 3 + i or i // 4 end
  return {
    bytes = shape.bytes, selects = shape.selects or selects, data = shape.data, kind = old_kinds[format.kind],
    number = layout.first_8888 and numbered(format, layout),
  }
end

return formats
