/* A little of everything: a table, a call, a private array, work-group memory, a loop and an atomic. */
constant float weights[5] = {0.1f, 0.2f, 0.4f, 0.2f, 0.1f};

__attribute__((noinline)) static float curve(float x, int power) {
  float y = 1;
  for (int i = 0; i < power; i++) y *= x / (1 + i);
  return y;
}

kernel void blur(global float4 *out, global const float *in, global int *count, int n) {
  local float tile[68];
  float bins[16] = {0};
  int id = __builtin_amdgcn_workitem_id_x();
  tile[id] = in[id % n];
  __builtin_amdgcn_s_barrier();
  for (int i = 0; i < n; i++) bins[(id + i) & 15] += weights[i % 5] * tile[id];
  if (id & 1) __sync_fetch_and_add(count, id);
  out[id] = (float4)(bins[id & 15], curve(tile[id], n), (float)((long)id * n >> 3), 1);
}
