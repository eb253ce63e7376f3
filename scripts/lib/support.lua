-- The tables of docs/support.md, from targets/. `lua5.4 scripts/support.lua` writes them into the page.
local chips = require "targets.chips"
local opcodes = require "tablegen.opcodes"

local support = {}

local COLUMNS = { "gfx600", "gfx700", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950",
  "gfx1010", "gfx1030", "gfx1100", "gfx1200" }

-- A name, the opcode that it takes, and the chip feature that it takes.
local OPERATIONS = {
  { "Flat pointers", nil, "flat" },
  { "16-bit arithmetic", nil, "16_bit_alu" },
  { "Packed 16-bit arithmetic", nil, "packed_math" },
  { "Raw, structured, typed and scalar buffers; buffer pointers", "buffer_load_b32" },
  { "16-bit channels", "buffer_load_d16_format_x" },
  { "Buffer `fadd` of floats", "buffer_atomic_add_f32" },
  { "Buffer `fadd` of doubles", "buffer_atomic_add_f64" },
  { "Buffer `fadd` of half pairs", "buffer_atomic_pk_add_f16" },
  { "Buffer `fadd` of bfloat pairs", "buffer_atomic_pk_add_bf16" },
  { "Buffer `fmin`, `fmax` of floats", "buffer_atomic_min_f32" },
  { "Buffer `fmin`, `fmax` of doubles", "buffer_atomic_min_f64" },
  { "Buffer loads to the LDS", nil, "loads_to_lds" },
  { "Image loads, stores and atomics", "image_load" },
  { "Image `fmin`, `fmax`", "image_atomic_fmin" },
  { "Image `fadd`", "image_atomic_fadd" },
  { "Samples with a level, bias, offset or derivatives; gathers", "image_sample_l" },
  { "`image.bvh.intersect.ray`", "image_bvh_intersect_ray" },
}

local by_name = {}
for _, chip in ipairs(chips) do by_name[chip.name] = chip end

local function row(cells) return "| " .. table.concat(cells, " | ") .. " |" end

local function heading(first, others)
  return { row { first, table.unpack(others) }, ("| --- "):rep(#others + 1) .. "|" }
end

local function chip_heading(first)
  local numbers = {}
  for i, name in ipairs(COLUMNS) do numbers[i] = name:sub(#"gfx" + 1) end
  return heading(first, numbers)
end

--- A cell for each column: whether the chip has the feature, and one of the opcodes if there are any.
local function cells(names, feature)
  local marks = {}
  for i, column in ipairs(COLUMNS) do
    local chip, has = by_name[column], not names:find("%S")
    for name in names:gmatch("%a[%w_]*") do has = has or opcodes.by_name[name].on[chip.isa] end
    marks[i] = has and (not feature or chip.features[feature]) and "x" or "-"
  end
  return table.concat(marks, " | ")
end

--- Items that give the same key share an entry, in the order of their first appearance.
local function gather(list, key, item)
  if not list[key] then
    list[key] = { key = key }
    list[#list + 1] = list[key]
  end
  table.insert(list[key], item)
end

local function chip_table()
  local lines, groups = heading("Generation", { "Wave sizes", "Native engine", "Chips" }), {}
  for _, chip in ipairs(chips) do
    local key = table.concat({ chip.generation, table.concat(chip.wave_sizes, ", "),
      chip.native and "yes" or "no" }, " | ")
    gather(groups, key, chip.name)
  end
  for _, group in ipairs(groups) do lines[#lines + 1] = row { group.key, table.concat(group, " ") } end
  return lines
end

local function operation_table()
  local lines = chip_heading("Operation")
  for _, operation in ipairs(OPERATIONS) do
    lines[#lines + 1] = row { operation[1], cells(operation[2] or "", operation[3]) }
  end
  return lines
end

local function intrinsic_tables()
  local lines, families = {}, {}
  for _, group in ipairs((require "targets.gcn.intrinsics")) do gather(families, group.family, group) end
  for _, family in ipairs(families) do
    local alike = {}
    for _, group in ipairs(family) do
      for _, intrinsic in ipairs(group) do
        gather(alike, cells(intrinsic[2], group.needs), "`" .. intrinsic[1] .. "`")
      end
    end
    if #lines > 0 then lines[#lines + 1] = "" end
    table.move(chip_heading(family.key), 1, 2, #lines + 1, lines)
    for _, names in ipairs(alike) do lines[#lines + 1] = row { table.concat(names, " "), names.key } end
  end
  return lines
end

local TABLES = { chips = chip_table, operations = operation_table, intrinsics = intrinsic_tables }

--- The page with each table made anew between its two comments, and how many there were.
function support.refreshed(page)
  return page:gsub("(<!%-%- table of (%a+) %-%->\n).-(<!%-%- end %-%->)", function(opening, name, closing)
    return opening .. "\n" .. table.concat(TABLES[name](), "\n") .. "\n\n" .. closing
  end)
end

return support
