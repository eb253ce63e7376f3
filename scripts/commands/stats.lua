local common = require "wavekiln.commands.common"

local stats = { summary = "Compile files and show the statistics of their kernels." }

function stats.describe(command)
  command:argument("file", "LLVM text or bitcode, or Wavekiln's IR text."):args("+")
  common.describe_compile_options(command)
  command:option("--format", "A table has the main figures; the others have them all.", "table")
    :choices { "table", "json", "csv" }
end

local main_columns = {
  "file", "kernel", "instructions", "code_bytes", "vgprs", "sgprs", "scratch_bytes", "lds_bytes", "waves",
}

local function all_columns(record)
  local columns, is_main, others = { table.unpack(main_columns) }, {}, {}
  for _, name in ipairs(columns) do is_main[name] = true end
  for name in pairs(record or {}) do
    if not is_main[name] then others[#others + 1] = name end
  end
  table.sort(others)
  return table.move(others, 1, #others, #columns + 1, columns)
end

local function map(list, convert)
  local converted = {}
  for i, item in ipairs(list) do converted[i] = convert(item) end
  return converted
end

local function rows_with_heading(records, columns)
  local rows = map(records, function(record) return map(columns, function(name) return record[name] end) end)
  table.insert(rows, 1, columns)
  return rows
end

local function csv_cell(value)
  value = tostring(value)
  return value:find('[",\r\n]') and '"' .. value:gsub('"', '""') .. '"' or value
end

local function json_value(value)
  if type(value) == "number" then return tostring(value) end
  local escaped = utf8.len(value) and '[%c"\\]' or '[%c"\\\128-\255]'
  return '"' .. value:gsub(escaped, function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
end

local formats = {}

function formats.table(records)
  return common.columns(rows_with_heading(records, main_columns))
end

function formats.csv(records)
  return table.concat(map(rows_with_heading(records, all_columns(records[1])), function(row)
    return table.concat(map(row, csv_cell), ",") .. "\n"
  end))
end

function formats.json(records)
  local columns = all_columns(records[1])
  local objects = map(records, function(record)
    local members = map(columns, function(name) return '"' .. name .. '": ' .. json_value(record[name]) end)
    return "\n  {" .. table.concat(members, ", ") .. "}"
  end)
  return "[" .. table.concat(objects, ",") .. "\n]\n"
end

function stats.run(given)
  local options, records = common.compile_options(given), {}
  for _, path in ipairs(given.file) do
    local program = common.compile(path, options)
    for _, kernel in ipairs(common.need(program:kernels())) do
      local record = common.need(program:stats(kernel))
      record.file, record.kernel = path, kernel
      records[#records + 1] = record
    end
  end
  common.write("-", formats[given.format](records))
end

return stats
