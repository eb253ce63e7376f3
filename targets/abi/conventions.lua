-- The built-in conventions, in the form that scripts use. docs/conventions.md has the fields.
-- LLVM's conventions change between releases, so those that copy one carry its number.

local function stripes(bank, first, last)
  local runs = {}
  for start = first, last, 16 do
    runs[#runs + 1] = ("%s[%d:%d]"):format(bank, start, start + 7)
  end
  return table.concat(runs, " ")
end

local preserved_vectors = stripes("v", 40, 255) .. " a[32:255]"

local conventions = {
  empty = {
    split = "llvm",
    sgpr_overflow = "vgpr",
    vgpr_overflow = "stack",
    result_overflow = "memory",
    return_address = "s[30:31]",
    stack_pointer = "s32",
    frame_pointer = "s33",
    scratch_descriptor = "s[0:3]",
    stack_align = 16,
    waits = "callee",
    exit = "return",
  },

  llvm22_c = {
    base = "empty",
    vgpr_args = "v[0:30]",
    vgpr_results = "v[0:31]",
    sgpr_args = "s[0:3] s[16:29]",
    preserved = "s[34:39] " .. stripes("s", 48, 87) .. " s[96:105] " .. preserved_vectors,
    inputs = {
      dispatch_ptr = "s[4:5]",
      queue_ptr = "s[6:7]",
      implicitarg_ptr = "s[8:9]",
      dispatch_id = "s[10:11]",
      group_id_x = "s12",
      group_id_y = "s13",
      group_id_z = "s14",
      lds_kernel_id = "s15",
      local_ids = "v31",
    },
  },

  llvm22_fast = { base = "llvm22_c" },

  llvm22_gfx = {
    base = "empty",
    vgpr_args = "v[0:31]",
    vgpr_results = "v[0:135]",
    sgpr_args = "s[4:29]",
    sgpr_overflow = "stack",
    preserved = "s[4:29] s[64:105] " .. preserved_vectors,
    preserved_pools = true,
  },

  llvm22_chain = {
    base = "empty",
    vgpr_args = "v[8:254]",
    sgpr_args = "s[0:91]",
    sgpr_overflow = "error",
    vgpr_overflow = "error",
    return_address = false,
    stack_pointer = "s92",
    frame_pointer = "s93",
    scratch_descriptor = "s[48:51]",
    exit = "jump",
  },

  llvm22_chain_preserve = { base = "llvm22_chain", preserved = "v[8:255]", preserved_pools = true },

  c = { base = "llvm22_c" },
  fast = { base = "llvm22_fast" },
  amdgpu_gfx = { base = "llvm22_gfx" },
  chain = { base = "llvm22_chain" },
  chain_preserve = { base = "llvm22_chain_preserve" },
}

for _, stage in ipairs { "ps", "vs", "gs", "es", "hs", "ls", "cs" } do
  conventions["amdgpu_" .. stage] = {
    stage = stage,
    split = "llvm",
    vgpr_args = "v[0:135]",
    vgpr_results = "v[0:135]",
    sgpr_args = "s[0:43]",
    sgpr_results = "s[0:43]",
    sgpr_overflow = "error",
    vgpr_overflow = "error",
    result_overflow = "error",
    exit = "fall_through",
  }
end

-- On the R600 family, channel c of GPR n is v(4n + c).
for _, stage in ipairs { "ps", "vs", "gs", "cs" } do
  conventions["r600_" .. stage] = {
    stage = stage,
    split = "scalarize",
    vgpr_args = "v[0:255]",
    parameter_align = 4,
    sgpr_overflow = "vgpr",
    vgpr_overflow = "error",
    exit = "end",
  }
end

return conventions
