-- How the graphics stages differ between generations. libcore/spirv/tables.h explains the fields.
local function derive(base, changes)
  for name, value in pairs(base) do
    if changes[name] == nil then changes[name] = value end
  end
  return changes
end

local gfx6 = { user_sgprs = 16, vertex_id = 0, instance_id = 1, samples_bit = 16 }
local gfx9 = derive(gfx6, { user_sgprs = 31, viewport_with_layer = true })
local gfx10 = derive(gfx9, { instance_id = 3, alpha_follows_red = true, may_export_no_parameter = true })
local gfx11 = derive(gfx10, { ngg = true, vertex_id = 5, instance_id = 8, ring_stores_come_first = true })

return {
  gfx6 = gfx6,
  gfx7 = gfx6,
  gfx8 = derive(gfx6, { texel_buffers_count_bytes = true }),
  gfx9 = gfx9,
  gfx9_4 = gfx9,
  gfx10 = gfx10,
  gfx10_3 = gfx10,
  gfx11 = gfx11,
  gfx11_5 = gfx11,
  gfx12 = derive(gfx11, { vertex_id = 3, instance_id = 4, ring_stores_come_first = false, samples_bit = 15 }),
}
