-- Runs jobs of `program:shade` on lavapipe. A case is `{ shader, job, vertex_inputs?, constants? }`, with the
-- shader as interface.lua reads it.
local cache = require "tests.lavapipe.cache"
local glslc = require "tests.lavapipe.glslc"
local system = require "scripts.lib.system"
local vulkan = require "tests.lavapipe.vulkan"

local oracle = {}

local DRIVER = "$(ls /usr/share/vulkan/icd.d/lvp_icd*.json | head -n 1)"
-- lavapipe's defaults trade the precision of levels and filters for speed.
local ENVIRONMENT = "VK_ICD_FILENAMES=" .. DRIVER .. " LP_NUM_THREADS=0 MESA_SHADER_CACHE_DISABLE=true "
  .. "GALLIVM_PERF=no_aos_sampling,no_rho_approx,nopt "

local CORNERS = [[
    layout(set = SET, binding = 0) readonly buffer Corners { vec4 values[]; };
    layout(location = 0) out vec4 varyings[LOCATIONS];
    void main() {
      gl_Position = values[gl_VertexIndex * (LOCATIONS + 1)];
      for (int i = 0; i < LOCATIONS; i++) varyings[i] = values[gl_VertexIndex * (LOCATIONS + 1) + 1 + i];
    }]]

local CAPTURE = [[
    layout(points) in;
    layout(points, max_vertices = 1) out;
    in gl_PerVertex { vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[8]; } gl_in[];
    layout(location = 0) in vec4 varyings[][LOCATIONS];
    layout(set = SET, binding = 0) buffer Captured { uint count; vec4 values[]; };
    #define DISTANCES(i) vec4(gl_in[0].gl_ClipDistance[i], gl_in[0].gl_ClipDistance[i + 1], \
      gl_in[0].gl_ClipDistance[i + 2], gl_in[0].gl_ClipDistance[i + 3])
    void main() {
      uint first = atomicAdd(count, 1) * (LOCATIONS + 4);
      for (int i = 0; i < LOCATIONS; i++) values[first + i] = varyings[0][i];
      values[first + LOCATIONS] = gl_in[0].gl_Position;
      values[first + LOCATIONS + 1].x = gl_in[0].gl_PointSize;
      values[first + LOCATIONS + 2] = DISTANCES(0);
      values[first + LOCATIONS + 3] = DISTANCES(4);
    }]]

local function compile_helpers()
  local head =
    ("#version 450\n#define SET %d\n#define LOCATIONS %d\n"):format(vulkan.CAPTURE_SET, vulkan.LOCATIONS)
  local helpers = glslc { { stage = "vertex", text = head .. CORNERS },
    { stage = "geometry", text = head .. CAPTURE } }
  return { corners = helpers[1].code, capture = helpers[2].code }
end

local function serialised(value)
  if type(value) ~= "table" then return ("%q"):format(value) end
  local fields = {}
  for key, field in pairs(value) do fields[#fields + 1] = ("[%q]=%s"):format(key, serialised(field)) end
  table.sort(fields)
  return "{" .. table.concat(fields, ",") .. "}"
end

local function split_vertices(outputs, captured)
  local function column(offset, size)
    local parts = {}
    for start = 17 + offset, #captured, vulkan.CAPTURE_BYTES do
      parts[#parts + 1] = captured:sub(start, start + size - 1)
    end
    return table.concat(parts)
  end
  local builtins = 16 * vulkan.LOCATIONS
  for location = 0, vulkan.LOCATIONS - 1 do outputs[location] = column(16 * location, 16) end
  outputs.position, outputs.point_size = column(builtins, 16), column(builtins + 16, 4)
  outputs.distances = column(builtins + 32, 32)
end

-- With the mark that ends a job.
local function result_size(job)
  local size = 1
  for _, part in ipairs(job.returned) do size = size + part.size end
  return size
end

local function read_result(job, bytes)
  local result, position = { outputs = {}, memory = {}, buffers = {} }, 1
  for _, part in ipairs(job.returned) do
    local into = type(part.key) == "userdata" and result.memory or result.outputs
    into[part.key], position = bytes:sub(position, position + part.size - 1), position + part.size
    if into == result.memory then table.insert(result.buffers, part.key) end
  end
  if result.outputs.vertices then split_vertices(result.outputs, result.outputs.vertices) end
  result.covered = result.outputs.frag_depth and result.outputs.frag_depth:gsub("....", function(depth)
    return depth == vulkan.UNTOUCHED_DEPTH and "\0" or "\1"
  end)
  return result
end

local function program_path()
  local lowest = 0
  while arg[lowest - 1] do lowest = lowest - 1 end
  local path = (arg[lowest]:match("(.*)/") or ".") .. "/tests/lavapipe_oracle"
  return system.exists(path) and path or error(path .. " is missing: build the target lavapipe_oracle", 0)
end

-- Runs the jobs, and writes each one's results to its `path`, or gives it a `failure`.
local function run_jobs(jobs, folder)
  local texts, next_job = {}, 1
  for i, job in ipairs(jobs) do texts[i] = job.text end
  local jobs_path = system.write(folder .. "/jobs", "return {" .. table.concat(texts, ",") .. "}")
  while jobs[next_job] do
    local results_path = system.write(folder .. "/results", "")
    local status, _, errors =
      system.run(ENVIRONMENT .. system.quote { program_path(), jobs_path, next_job, results_path })
    local results <close> = assert(io.open(results_path, "rb"))
    repeat
      local job = jobs[next_job]
      local bytes = results:read(result_size(job)) or ""
      if #bytes == result_size(job) then
        cache.store(job.path, bytes, folder)
      else
        job.failure = ("lavapipe ends with status %d: %s"):format(status, errors:sub(1, 300))
      end
      next_job = next_job + 1
    until job.failure or not jobs[next_job]
  end
end

local function version()
  local command = [[cat tests/lavapipe/*.[ch]; stat -L -c '%%s %%Y' $(grep -o '/[^"]*\.so' %s)]]
  return system.output(command:format(DRIVER)) .. ENVIRONMENT
end

--- Gives each case `expected`, which is like the result of `program:shade`, with the final bytes of each
--- of its `buffers` in `memory`; or else `failure`. The jobs' own buffers do not change.
function oracle.run(cases)
  local folder <close> = system.temporary_folder()
  local helpers, path_of, jobs, new_jobs = compile_helpers(), cache.open(version()), {}, {}
  for i, case in ipairs(cases) do
    local job = vulkan.job(case, helpers)
    job.text = serialised(job.fields)
    jobs[i], job.path = job, path_of(job.text)
    if not system.exists(job.path) then new_jobs[#new_jobs + 1] = job end
  end
  run_jobs(new_jobs, folder.path)
  for i, case in ipairs(cases) do
    case.failure = jobs[i].failure
    case.expected = not case.failure and read_result(jobs[i], system.read(jobs[i].path)) or nil
  end
end

return oracle
