// Physical pointers. The spec gives `push` the addresses of two buffers.
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430,
  buffer_reference_align = 16) buffer Node { vec4 value; mat2 m; uint list[4]; };
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Cell { vec3 value; uint count; };
layout(push_constant) uniform Push { Node nodes; Cell cells; } push;

void test() {
  Node node = push.nodes + u.x % 8, other = a.x < 0 ? node : push.nodes[3];
  EQUAL(node.value);
  EQUAL(vec4(other.m[v.x & 1], other.value.zw));
  EXACT(uvec4(node.list[v.y & 3], node - push.nodes, uint64_t(other) - uint64_t(push.nodes), 0));

  Cell mine = Cell(uint64_t(push.cells) + 16 * id);
  mine.value = b.xyz;
  Cell again = Cell(uvec2(mine));
  again.count = u.y;
  EXACT(atomicAdd(mine.count, 5));
  uint sum = 0;
  for (Node at = push.nodes; uint64_t(at) != uint64_t(node); at += 1) sum += at.list[0];
  EXACT(sum);
}
