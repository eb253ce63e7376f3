// Shared memory, barriers and the built-ins of a compute shader, over several waves.
#version 460
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 8, local_size_y_id = 3, local_size_z = 3) in;
const uint SIZE = gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z;

struct Entry { vec3 place; uint number; bool odd; mat2 m; };
struct Result { uvec4 global, local, group, counts, atomics; vec4 entry; };
layout(binding = 0) buffer Results { Result at[]; } results;
layout(binding = 1) readonly buffer Given { vec4 at[]; } given;

shared Entry entries[SIZE];
shared uint sums[SIZE], total, most, leaders, seen[4];
shared int least;

void main() {
  uint index = gl_LocalInvocationIndex;
  uint group =
    gl_WorkGroupID.x + gl_NumWorkGroups.x * (gl_WorkGroupID.y + gl_NumWorkGroups.y * gl_WorkGroupID.z);
  vec4 own = given.at[index + group];
  uint number = floatBitsToUint(own.w) & 0xffff;
  if (index < 4) seen[index] = 0;
  if (index == 0) total = 0, most = 0, least = 0, leaders = 0;
  entries[index] = Entry(own.xyz, number, (number & 1) == 1, mat2(own));
  sums[index] = number;
  barrier();

  atomicAdd(total, number);
  atomicMax(most, number);
  atomicMin(least, 900 - int(number));
  atomicOr(seen[gl_SubgroupID & 3], 1);
  if (subgroupElect()) atomicAdd(leaders, 1);
  for (uint step = 1; step < SIZE; step *= 2) {
    uint before = index >= step ? sums[index - step] : 0;
    barrier();
    sums[index] += before;
    memoryBarrierShared();
    barrier();
  }
  Entry other = entries[(index * 7 + 3) % SIZE];
  uint swapped = atomicCompSwap(sums[index], sums[index], 5);
  results.at[group * SIZE + index] = Result(
      uvec4(gl_GlobalInvocationID, swapped), uvec4(gl_LocalInvocationID, atomicExchange(sums[index], 1)),
      uvec4(gl_WorkGroupID, other.number), uvec4(gl_NumWorkGroups, leaders - gl_NumSubgroups),
      uvec4(total, most, least, seen[0] + seen[1]), vec4(other.place.xz, other.odd, other.m[1][index & 1]));
}
