-- Files and other programs, for the project's tools and tests.
local system = {}

function system.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return assert(file:read("a"))
end

function system.write(path, bytes)
  local file = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  assert(file:close())
  return path
end

function system.exists(path)
  local file <close> = io.open(path)
  return file ~= nil
end

--- A command line for the shell. A word that is a list stands for its words.
function system.quote(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = type(word) == "table" and system.quote(word)
      or "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
  end
  return table.concat(quoted, " ")
end

--- Runs a list of words, or a shell command. Returns its exit status, its output and its error output.
function system.run(command)
  local errors_path = os.tmpname()
  command = type(command) == "table" and system.quote(command) or command
  local pipe = assert(io.popen(("{ %s\n} 2>%s"):format(command, system.quote { errors_path })))
  local output = pipe:read("a")
  local _, how, status = pipe:close()
  local errors = system.read(errors_path)
  os.remove(errors_path)
  return how == "signal" and 128 + status or status, output, errors
end

--- The output of a command that must succeed.
function system.output(command)
  local status, output, errors = system.run(command)
  if status == 0 then return output end
  error(("%s failed: %s"):format(type(command) == "table" and command[1] or command, errors), 2)
end

function system.lines(command)
  local lines = {}
  for line in system.output(command):gmatch("[^\n]+") do lines[#lines + 1] = line end
  return lines
end

--- Runs shell commands on all cores. Whether each succeeded is for the caller to find out.
function system.run_in_parallel(commands)
  if #commands == 0 then return end
  local pipe <close> = assert(io.popen('xargs -0 -n 1 -P "$(nproc)" sh -c', "w"))
  for _, command in ipairs(commands) do pipe:write("{ ", command, "\n} || true\0") end
end

function system.make_folder(path)
  system.output { "mkdir", "-p", "--", path }
  return path
end

--- A new folder, `.path`, which `:remove()` or the end of a to-be-closed variable deletes.
function system.temporary_folder()
  local folder = { path = system.lines { "mktemp", "-d" }[1] }
  function folder.remove() system.output { "rm", "-rf", "--", folder.path } end
  return setmetatable(folder, { __close = folder.remove })
end

return system
