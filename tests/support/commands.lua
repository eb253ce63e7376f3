-- Runs the program in a temporary folder.
local system = require "scripts.lib.system"

local program = system.lines { "realpath", arg[-1] }[1]

local Place = {}
Place.__index = Place

function Place:path(name) return self.folder.path .. "/" .. name end

--- Makes the folders on the way too.
function Place:write(name, bytes)
  system.make_folder(self:path(name):match("(.*)/"))
  return system.write(self:path(name), bytes)
end

function Place:read(name) return system.read(self:path(name)) end

--- The status, the output and the error output. A first word that is a list sets environment variables.
function Place:run(first, ...)
  if type(first) == "table" then return system.run { "env", "-C", self.folder.path, first, program, ... } end
  return system.run { "env", "-C", self.folder.path, program, first, ... }
end

function Place:succeeds(...)
  local status, output, errors = self:run(...)
  assert(status == 0, errors)
  return output, errors
end

--- Returns the output.
function Place:fails(expected_status, message, ...)
  local status, output, errors = self:run(...)
  assert(status == expected_status, ("status %d: %s"):format(status, errors))
  assert(errors:find(message, 1, true), errors)
  return output
end

function Place:remove() self.folder.remove() end

return function() return setmetatable({ folder = system.temporary_folder() }, Place) end
