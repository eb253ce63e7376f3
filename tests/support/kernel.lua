-- Given the intrinsic for a work-item's id, a function that makes the kernel @test. Its `body` turns %id, and
-- the uniform %seven, into %result, and `more` follows the kernel.
return function(id_intrinsic)
  return function(body, more)
    return ([[
define amdgpu_kernel void @test(ptr addrspace(1) %%out, i32 %%seven) {
entry:
  %%id = call i32 @%s()
%s
  %%at = getelementptr i32, ptr addrspace(1) %%out, i32 %%id
  store i32 %%result, ptr addrspace(1) %%at
  ret void
}
%s]]):format(id_intrinsic, body, more or "")
  end
end
