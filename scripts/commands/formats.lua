-- Lists of records as a table, CSV or JSON. A record's values are numbers and strings, and may be missing.
-- Strings come from the input, so no format lets one be anything but text.
local common = require "wavekiln.commands.common"
local json = require "dkjson"

local formats = {}

local function rows_with_heading(records, columns, cell_of)
  local rows = { columns }
  for i, record in ipairs(records) do
    rows[i + 1] = {}
    for k, name in ipairs(columns) do
      local value = record[name] or ""
      rows[i + 1][k] = type(value) == "string" and cell_of(value) or value
    end
  end
  return rows
end

function formats.table(records, columns)
  return common.columns(rows_with_heading(records, columns, common.printable))
end

-- A spreadsheet would run a cell that starts like a formula, quoted or not.
local function csv_cell(text)
  if text:find("^%s*[=+%-@]") or text:find("^[\t\r]") then text = "'" .. text end
  return text:find('[",;\t\r\n]') and '"' .. text:gsub('"', '""') .. '"' or text
end

function formats.csv(records, columns)
  local lines = {}
  for i, row in ipairs(rows_with_heading(records, columns, csv_cell)) do
    lines[i] = table.concat(row, ",") .. "\n"
  end
  return table.concat(lines)
end

--- A record on each line, so that a saved file compares well under version control.
function formats.json(records, columns)
  local lines = {}
  for i, record in ipairs(records) do
    local members = {}
    for _, name in ipairs(columns) do
      members[#members + 1] = record[name] and ('"%s": %s'):format(name, json.encode(record[name]))
    end
    lines[i] = "\n  {" .. table.concat(members, ", ") .. "}"
  end
  return "[" .. table.concat(lines, ",") .. "\n]\n"
end

-- The columns of the file that Radeon GPU Analyzer writes with -a, and where their values come from.
local analyzer_columns = {
  { "DEVICE", "chip" }, { "SCRATCH_MEM", "scratch_bytes" }, { "THREADS_PER_WORKGROUP" },
  { "WAVEFRONT_SIZE", "wave_size" }, { "AVAILABLE_LDS_BYTES", "available_lds_bytes" },
  { "USED_LDS_BYTES", "lds_bytes" }, { "AVAILABLE_SGPRs", "available_sgprs" }, { "USED_SGPRs", "sgprs" },
  { "SGPR_SPILLS", "sgpr_spills" }, { "AVAILABLE_VGPRs", "available_vgprs" }, { "USED_VGPRs", "vgprs" },
  { "VGPR_SPILLS", "vgpr_spills" }, { "CL_WORKGROUP_X_DIMENSION", "group_x" },
  { "CL_WORKGROUP_Y_DIMENSION", "group_y" }, { "CL_WORKGROUP_Z_DIMENSION", "group_z" },
  { "ISA_SIZE", "code_bytes" }, { "FILE", "file" }, { "KERNEL", "kernel" },
}

--- Of statistics. The analyzer has a file for each shader, so two last columns say which a row is.
function formats.rga(records)
  local columns, renamed = {}, {}
  for k, column in ipairs(analyzer_columns) do columns[k] = column[1] end
  for i, record in ipairs(records) do
    renamed[i] = {}
    for _, column in ipairs(analyzer_columns) do renamed[i][column[1]] = record[column[2]] end
    renamed[i].THREADS_PER_WORKGROUP = record.group_x * record.group_y * record.group_z
  end
  return formats.csv(renamed, columns)
end

return formats
