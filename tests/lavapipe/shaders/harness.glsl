// Runs a family's test() in any stage. Each invocation takes a row of operands, and records its results with
// the error that Vulkan allows them. The spec defines the stage, INVOCATIONS and RECORDS.
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_ARB_shader_texture_image_samples : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require

struct Row { vec4 a, b, c, p; uvec4 u, v; };
struct Record { uvec4 bits; uvec2 tolerance; };
layout(set = 3, binding = 0) readonly buffer Rows { Row at[]; } rows;
layout(set = 3, binding = 1) writeonly buffer Records { Record at[]; } records;

vec4 a, b, c; // between 1/8 and 4 in size, with either sign
vec4 p;       // between 0 and 1
uvec4 u, v;   // any bits, and often extreme ones
ivec4 i, j;   // the same bits
uint id, next_record;

void record(uvec4 bits, uint ulps, float absolute, uint line) {
  records.at[next_record++] = Record(bits, uvec2(floatBitsToUint(absolute), line << 16 | ulps));
}

#define EXACT(x) record(uvec4(x), 0xffff, 0.0, __LINE__)
#define NEAR(x, ulps, absolute) record(floatBitsToUint(vec4(x)), ulps, absolute, __LINE__)
#define EQUAL(x) NEAR(x, 0, 0.0)
// A few roundings of terms that may cancel, each about as large as `size`.
#define SUM(x, size) NEAR(x, 4, (size) * exp2(-22.0))

#if defined(COMPUTE)
layout(local_size_x = INVOCATIONS / 2) in;
#define ID gl_GlobalInvocationID.x
#elif defined(UNIFORM)
// With one invocation in a group, the compiler may keep everything in scalar registers.
layout(local_size_x = 1) in;
#define ID gl_WorkGroupID.x
#elif defined(VERTEX)
#define ID gl_VertexIndex
#else
// Each four numbers are a quad, of a target that is two pixels wide.
#define ID uint(gl_FragCoord.y) * 2 + uint(gl_FragCoord.x)
#endif

void test();

void main() {
  id = ID;
  next_record = id * RECORDS;
  Row row = rows.at[id];
  a = row.a, b = row.b, c = row.c, p = row.p, u = row.u, v = row.v, i = ivec4(u), j = ivec4(v);
  test();
#ifdef VERTEX
  gl_Position = a;
#endif
}
