; Counts, for each pixel, the steps of z = z * z + c until |z| > 2. Neighbouring work-items leave the loop at
; different times. Work-groups are 8 by 8.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @mandelbrot(ptr addrspace(1) %steps, i32 %width, float %left, float %top,
                                      float %dx, float %dy, i32 %limit) #0 {
entry:
  %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
  %group.y = call i32 @llvm.amdgcn.workgroup.id.y()
  %item.x = call i32 @llvm.amdgcn.workitem.id.x()
  %item.y = call i32 @llvm.amdgcn.workitem.id.y()
  %first.x = shl i32 %group.x, 3
  %first.y = shl i32 %group.y, 3
  %x = add i32 %first.x, %item.x
  %y = add i32 %first.y, %item.y
  %x.real = uitofp i32 %x to float
  %y.real = uitofp i32 %y to float
  %c.re = call float @llvm.fma.f32(float %x.real, float %dx, float %left)
  %c.im = call float @llvm.fma.f32(float %y.real, float %dy, float %top)
  br label %test

test:
  %n = phi i32 [ 0, %entry ], [ %n.next, %step ]
  %re = phi float [ 0.0, %entry ], [ %re.next, %step ]
  %im = phi float [ 0.0, %entry ], [ %im.next, %step ]
  %re2 = fmul float %re, %re
  %im2 = fmul float %im, %im
  %norm = fadd float %re2, %im2
  %escaped = fcmp ogt float %norm, 4.0
  br i1 %escaped, label %done, label %step

step:
  %difference = fsub float %re2, %im2
  %re.next = fadd float %difference, %c.re
  %re.twice = fadd float %re, %re
  %im.next = call float @llvm.fma.f32(float %re.twice, float %im, float %c.im)
  %n.next = add i32 %n, 1
  %more = icmp ult i32 %n.next, %limit
  br i1 %more, label %test, label %done

done:
  %count = phi i32 [ %n, %test ], [ %limit, %step ]
  %row = mul i32 %y, %width
  %pixel = add i32 %row, %x
  %index = zext i32 %pixel to i64
  %at = getelementptr inbounds i32, ptr addrspace(1) %steps, i64 %index
  store i32 %count, ptr addrspace(1) %at
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
