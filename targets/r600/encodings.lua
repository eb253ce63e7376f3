-- Where each member of r600_alu, r600_fetch and r600_cf lies, for each r600_format. A set lists its changes
-- to the one before, and false removes a field.
--
-- A field is a bit number or { high, low }, counted across the words; a list of those is a field in several
-- pieces, lowest first, which is marked `bits` if they are all single bits.
-- `less` is subtracted before storing. `fixed` lists { high, low, value } that identify
-- the format beside its opcode. Dots in a name stand for the member's indices and parts.
local function with(fields, more)
  local all = {}
  for _, table in ipairs({ fields, more }) do
    for name, field in pairs(table) do all[name] = field end
  end
  return all
end

local function source(index, low, fields)
  local name = "srcs." .. index
  return with(fields, { [name .. ".select"] = { low + 8, low }, [name .. ".relative"] = low + 9,
    [name .. ".channel"] = { low + 11, low + 10 }, [name .. ".negate"] = low + 12 })
end

local function swizzle(name, low, fields)
  for index = 0, 3 do
    fields = with(fields, { [name .. "." .. index] = { low + 3 * index + 2, low + 3 * index } })
  end
  return fields
end

local alu = source(0, 0, source(1, 13, { index_mode = { 28, 26 }, predicate = { 30, 29 },
  bank_swizzle = { 52, 50 }, dst_gpr = { 59, 53 }, dst_relative = 60, dst_channel = { 62, 61 }, clamp = 63 }))
local op3 = source(2, 32, with(alu, { op = { 49, 45 } }))

local fetch = swizzle("dst_swizzle", 41, { op = { 4, 0 }, whole_quad = 7, resource = { 15, 8 },
  src_gpr = { 22, 16 }, src_relative = 23, dst_gpr = { 38, 32 }, dst_relative = 39 })
local formatted = with(fetch, { ["src_swizzle.0"] = { 25, 24 }, data_format = { 59, 54 },
  number_format = { 61, 60 }, is_signed = 62, srf_mode = 63, endian_swap = { 81, 80 }, mega_fetch = 83 })

local cf = { end_of_program = 53, valid_pixel = 54, op = { 61, 55 }, whole_quad = 62, barrier = 63 }
local flow = with(cf, { address = { 31, 0 }, pop_count = { 34, 32 }, constant = { 39, 35 },
  condition = { 41, 40 }, call_count = { 50, 45 } })
local windows = { ["kcache.0.bank"] = { 25, 22 }, ["kcache.1.bank"] = { 29, 26 },
  ["kcache.0.mode"] = { 31, 30 }, ["kcache.1.mode"] = { 33, 32 },
  ["kcache.0.line"] = { 41, 34 }, ["kcache.1.line"] = { 49, 42 }, op = { 61, 58 }, barrier = 63 }
local output = with(cf, { array_base = { 12, 0 }, type = { 14, 13 }, gpr = { 21, 15 }, relative = 22,
  index_gpr = { 29, 23 }, element_size = { 31, 30 }, burst = { 52, 49 } })
local write = with(output, { array_size = { 43, 32 }, mask = { 47, 44 } })

local encodings = {}

encodings.r600 = {
  op2 = with(alu, { ["srcs.0.absolute"] = 32, ["srcs.1.absolute"] = 33, update_exec = 34,
    update_predicate = 35, write = 36, omod = { 39, 38 }, op = { 49, 40 } }),
  op3 = op3,
  vertex = with(formatted, { fetch_type = { 6, 5 }, mega_fetch_count = { 31, 26 }, use_resource_format = 53,
    offset = { 79, 64 }, no_stride = 82 }),
  texture = swizzle("src_swizzle", 84, with(fetch, { modifier = 5, lod_bias = { 59, 53 },
    normalised = { 63, 60 }, ["texel_offsets.0"] = { 68, 64 }, ["texel_offsets.1"] = { 73, 69 },
    ["texel_offsets.2"] = { 78, 74 }, sampler = { 83, 79 } })),
  flow = flow,
  fetch_clause = with(flow, { count = { 44, 42, less = 1 } }),
  alu_clause = with(windows, { address = { 21, 0 }, count = { 56, 50, less = 1 }, waterfall = 57,
    whole_quad = 62 }),
  export = swizzle("swizzle", 32, output),
  memory_write = write,
}

encodings.r700 = {
  op2 = { omod = { 38, 37 }, op = { 49, 39 } },
  vertex = { alternate_constants = 84 },
  texture = { alternate_constants = 24 },
  memory_read = with(formatted, { fixed = { 4, 0, 2 }, op = { 10, 8 }, resource = false,
    element_size = { 6, 5 }, uncached = 11, indexed = 12, burst = { 29, 26 }, array_base = { 76, 64 },
    array_size = { 95, 84 } }),
  fetch_clause = { count = { { 44, 42 }, 51, less = 1 } },
  alu_clause = { waterfall = false, alternate_constants = 57 },
}

local evergreen_flow = { address = { 23, 0 }, jump_table = { 26, 24 }, call_count = false, valid_pixel = 52,
  op = { 61, 54 } }
local evergreen_output = { burst = { 51, 48 }, valid_pixel = 52, op = { 61, 54 }, whole_quad = false,
  mark = 62 }

encodings.evergreen = {
  lds = with(op3, { fixed = { 49, 45, 17 }, op = { 58, 53 },
    lds_offset = { 59, 44, 60, 63, 12, 25, bits = true },
    ["srcs.0.negate"] = false, ["srcs.1.negate"] = false, ["srcs.2.negate"] = false, dst_gpr = false,
    dst_relative = false, clamp = false }),
  vertex = { resource_index_mode = { 86, 85 } },
  texture = { modifier = { 6, 5 }, resource_index_mode = { 26, 25 }, sampler_index_mode = { 28, 27 } },
  memory_read = { mega_fetch = false },
  flow = evergreen_flow,
  fetch_clause = with(evergreen_flow, { count = { 47, 42, less = 1 } }),
  alu_extension = with(windows, { ["kcache.0.index_mode"] = { 9, 8 }, ["kcache.1.index_mode"] = { 11, 10 } }),
  export = evergreen_output,
  memory_write = evergreen_output,
  rat_write = with(with(write, evergreen_output),
    { array_base = false, rat = { 3, 0 }, rat_op = { 9, 4 }, rat_index_mode = { 12, 11 } }),
}

-- The bit that ends a program is reserved on Cayman, but llc sets it on some exports all the same.
encodings.cayman = {
  vertex = { mega_fetch_count = false, mega_fetch = false, ["src_swizzle.1"] = { 27, 26 },
    structured = { 29, 28 }, to_lds = 30, coalesced = 31 },
  memory_read = { ["src_swizzle.1"] = { 14, 13 }, to_lds = 30, coalesced = 31 },
  flow = { end_of_program = false },
  fetch_clause = { end_of_program = false },
}

return encodings
