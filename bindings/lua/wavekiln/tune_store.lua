-- The tuner's store: JSON Lines, a header and then a line for each trial. It is only ever appended to, and a
-- line that cannot be read, such as one that a kill tore, is passed over.
local json = require "dkjson"

local Store = {}
Store.__index = Store

local FORMAT, VERSION = "wavekiln-tune", 1

local order = { keyorder = { "format", "version", "input", "point", "status", "code", "message", "metrics" } }

local what_differs = {
  module = "another module", kernel = "another kernel", launch = "another launch",
  code = "other compile options, or by another compiler",
  measure = "a search that differs in having `measure`",
}

local function fail(path, format, ...) error(("%s: " .. format):format(path, ...), 0) end

local function decode(line)
  local finished, value, after = pcall(json.decode, line)
  return finished and type(value) == "table" and not line:find("%S", after) and value or nil
end

local function check_header(path, header, identity)
  if not header or header.format ~= FORMAT or type(header.input) ~= "table" then
    fail(path, "this is not a store of the tuner")
  end
  if header.version ~= VERSION then
    fail(path, "the store has format version %s, and only %d can be read", tostring(header.version), VERSION)
  end
  for _, part in ipairs { "module", "kernel", "code", "launch", "measure" } do
    if header.input[part] ~= identity[part] then
      fail(path, "the store was made for %s", what_differs[part])
    end
  end
end

local function is_trial(record)
  return record and type(record.point) == "table" and type(record.status) == "string"
    and (record.status ~= "ok" or type(record.metrics) == "table" and type(record.code) == "string")
end

local HEADER_START = ('{"format":"%s"'):format(FORMAT)

local function is_torn_header(line)
  return line:sub(1, #HEADER_START) == HEADER_START:sub(1, #line) and not decode(line)
end

-- Returns whether the file has a header, and whether its last line is whole.
local function read(path, file, identity, take)
  local has_header, is_whole = false, true
  while true do
    local line, problem = file:read("L")
    if problem then fail(path, "%s", problem) end
    if not line then return has_header, is_whole end
    local record = decode(line)
    is_whole = line:sub(-1) == "\n"
    if record and record.format or not has_header and not is_torn_header(line:match("[^\n]*")) then
      check_header(path, record, identity)
      has_header = true
    elseif is_trial(record) then
      take(record)
    end
  end
end

local store = {}

--- Calls `take(record)` for each trial of a store that must be there.
function store.read(path, identity, take)
  local file <close>, problem = io.open(path, "rb")
  if not file then error(problem, 0) end
  read(path, file, identity, take)
end

local function write(self, text)
  local written, problem = self.file:write(text)
  if written then written, problem = self.file:flush() end
  if not written then fail(self.path, "%s", problem) end
end

--- The same, but the store is made if need be, and is returned open for more.
function store.open(path, identity, take)
  local file, problem = io.open(path, "a+b")
  if not file then error(problem, 0) end
  local self = setmetatable({ path = path, file = file }, Store)
  local was_read, has_header, is_whole = pcall(read, path, file, identity, take)
  if not was_read then
    file:close()
    error(has_header, 0)
  end
  if not is_whole then write(self, "\n") end
  if not has_header then self:append { format = FORMAT, version = VERSION, input = identity } end
  return self
end

function Store:append(record) write(self, json.encode(record, order) .. "\n") end

function Store:__close() self.file:close() end

return store
