// The same work in three stages, with what is peculiar to HLSL: its matrix order, constant buffers, separate
// samplers, structured and raw buffers, and intrinsics.
struct Light { float3 place; float reach; float4 colour; };
[[vk::binding(0)]] cbuffer Scene {
  float4x4 view; row_major float3x4 model; float3 eye; float shine; Light sun;
};
[[vk::binding(1)]] StructuredBuffer<Light> lights;
[[vk::binding(2)]] Texture2D albedo;
[[vk::binding(2)]] SamplerState albedo_sampler;
[[vk::binding(3)]] TextureCube sky;
[[vk::binding(4)]] SamplerState sky_sampler;
[[vk::binding(5)]] ByteAddressBuffer raw;
struct Push { float2 shift; uint count; };
[[vk::push_constant]] ConstantBuffer<Push> push;

float4 lit_by(Light light, float3 place, float3 normal) {
  float3 towards = light.place * 4 - place, halfway = normalize(normalize(towards) + normalize(eye + place));
  float strength = saturate(dot(normal, normalize(towards))) + pow(abs(dot(normal, halfway)), shine * 4);
  return light.colour * strength * rcp(1 + length(towards) * light.reach);
}

float4 shade(float3 place, float2 at) {
  float3 normal = normalize(mul(model, float4(place, 1)));
  float4 sum = lit_by(sun, place, normal);
  [loop] for (uint i = 0; i <= push.count; i++) sum += lit_by(lights[i], place, normal);
  uint width, height;
  albedo.GetDimensions(width, height);
  float sine, cosine;
  sincos(place.x, sine, cosine);
  sum += float4(sine, fmod(cosine + 2, 0.875), rsqrt(width + raw.Load(4)),
    log10(height + frac(place.y * 0.5)));
  return lerp(sum, sky.SampleLevel(sky_sampler, normal, 1), 0.25) * albedo.SampleLevel(albedo_sampler,
    at + push.shift, 0) +
         albedo.Load(int3(1, 2, 0));
}

struct Vertex {
  float4 position : SV_Position;
  [[vk::location(0)]] float3 place : PLACE;
  [[vk::location(1)]] float2 at : TEXCOORD0;
  [[vk::location(2)]] nointerpolation uint number : NUMBER;
};

#if defined(VERTEX)
Vertex main([[vk::location(0)]] float3 place : PLACE, [[vk::location(1)]] float2 at : TEXCOORD0,
  uint id : SV_VertexID) {
  Vertex result = {mul(view, float4(place, 1)), shade(place, at).xyz, mul(at, (float2x2)view), id};
  return result;
}
#elif defined(FRAGMENT)
float4 main(Vertex input, bool front : SV_IsFrontFace) : SV_Target {
  float4 colour = shade(input.place, input.at) + ddx_fine(input.at.x) + input.number + front;
  clip(input.position.y - 2);
  return colour;
}
#else
[[vk::binding(6)]] RWStructuredBuffer<float4> results;
[[vk::binding(7)]] RWTexture2D<float4> picture;
groupshared uint arrived;

[numthreads(8, 5, 1)] void main(uint3 id : SV_DispatchThreadID, uint index : SV_GroupIndex) {
  if (index == 0) arrived = 0;
  GroupMemoryBarrierWithGroupSync();
  InterlockedAdd(arrived, countbits(index));
  GroupMemoryBarrierWithGroupSync();
  float4 colour = shade(lights[index].place, id.xy * 0.07);
  results[id.y * 8 + id.x] = colour + arrived;
  picture[id.xy] = colour;
}
#endif
