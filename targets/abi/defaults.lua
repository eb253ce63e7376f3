-- Which built-in applies where the options name none.
return {
  -- By LLVM's name for the function's convention.
  conventions = {
    ccc = "c",
    coldcc = "c",
    fastcc = "fast",
    amdgpu_gfx = "amdgpu_gfx",
    amdgpu_cs_chain = "chain",
    amdgpu_cs_chain_preserve = "chain_preserve",
    amdgpu_ps = "amdgpu_ps",
    amdgpu_vs = "amdgpu_vs",
    amdgpu_gs = "amdgpu_gs",
    amdgpu_es = "amdgpu_es",
    amdgpu_hs = "amdgpu_hs",
    amdgpu_ls = "amdgpu_ls",
    amdgpu_cs = "amdgpu_cs",
  },
  r600_conventions = {
    amdgpu_ps = "r600_ps",
    amdgpu_vs = "r600_vs",
    amdgpu_gs = "r600_gs",
    amdgpu_cs = "r600_cs",
  },
  -- The LLVM conventions whose functions are kernels.
  kernels = { amdgpu_kernel = true, spir_kernel = true },
  -- By the module's amdhsa_code_object_version flag under HSA, and otherwise by the operating system.
  environments = {
    ["400"] = "hsa_v4",
    ["500"] = "hsa_v5",
    ["600"] = "hsa_v6",
    amdhsa = "hsa_v6",
    mesa3d = "mesa3d",
    amdpal = "amdpal",
    none = "none",
  },
}
