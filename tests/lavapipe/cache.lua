-- glslc and lavapipe take longer than the rest of a test, so their results are kept between runs.
local corpus = require "scripts.lib.corpus"
local system = require "scripts.lib.system"

local cache = {}

local function hash(text)
  local state = #text
  text = text .. ("\0"):rep(-#text % 8)
  for position = 1, #text, 8 do
    state = (state ~ string.unpack("<i8", text, position)) * 0x9e3779b97f4a7c15
    state = state ~ state >> 29
  end
  return ("%016x"):format(state)
end

--- Returns a function from an input to the path of its result. `version` is all else that results depend on.
function cache.open(version)
  local folder = system.make_folder(("%s/lavapipe/%s"):format(corpus.cache, hash(version)))
  return function(input) return folder .. "/" .. hash(input) end
end

--- Other processes see the whole file or none. The name of `own_folder` must be no other's.
function cache.store(path, bytes, own_folder)
  assert(os.rename(system.write(path .. own_folder:gsub("/", "."), bytes), path))
end

return cache
