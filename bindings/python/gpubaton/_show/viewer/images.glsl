// Draws a grid of images straight from a frame's bytes. images.py puts the version before this,
// and defines `real`, the ELEMENT at index i, and FINDS_RANGE for the first of the two passes.
layout(std430, binding = 0) readonly buffer Frame { uint words[]; };

layout(location = 0) uniform uvec4 lengths;  // images, height, width, channels
layout(location = 1) uniform uvec4 strides;  // in elements

uint unsigned_at(uint i, uint bits) {
  return bitfieldExtract(words[i / (32 / bits)], int(i % (32 / bits) * bits), int(bits));
}
int signed_at(uint i, uint bits) {
  return bitfieldExtract(int(words[i / (32 / bits)]), int(i % (32 / bits) * bits), int(bits));
}
real element(uint i) { return real(ELEMENT); }

#ifdef FINDS_RANGE
// Each group gives the least and the greatest finite values of its share, or two that cross.
layout(local_size_x = 256) in;
layout(std430, binding = 1) writeonly buffer Result { dvec2 ranges[]; };
shared real least[256];
shared real most[256];

void main() {
  const uint count = lengths.x * lengths.y * lengths.z * lengths.w;
  const uint me = gl_LocalInvocationID.x;
  real low = 1, high = 0;
  for (uint i = gl_GlobalInvocationID.x; i < count; i += 256 * gl_NumWorkGroups.x) {
    const real value = element(i);
    const bool is_alpha = lengths.w == 4 && i / strides.w % 4 == 3;
    if (is_alpha || isnan(value) || isinf(value)) continue;
    const bool is_first = low > high;
    low = is_first ? value : min(low, value);
    high = is_first ? value : max(high, value);
  }
  least[me] = low;
  most[me] = high;
  barrier();
  if (me != 0) return;
  for (uint other = 1; other < 256; ++other) {
    if (least[other] > most[other]) continue;
    const bool is_first = low > high;
    low = is_first ? least[other] : min(low, least[other]);
    high = is_first ? most[other] : max(high, most[other]);
  }
  ranges[gl_WorkGroupID.x] = dvec2(low, high);
}

#else
layout(local_size_x = 32, local_size_y = 8) in;
layout(std430, binding = 1) writeonly buffer Result { uint pixels[]; };
layout(location = 2) uniform dvec2 limits;
layout(location = 3) uniform vec4 camera;  // where the grid starts, and the size of an element
layout(location = 4) uniform uvec4 room;   // width, height, the grid's columns, and its gap
layout(location = 5) uniform uvec2 taps;   // samples in a pixel
layout(location = 6) uniform vec4 background;  // and in place of alpha, the value that is opaque
layout(location = 7) uniform uint colors[256];

float level(real value) {
  const real low = real(limits.x), high = real(limits.y);
  // Halved, so that the widest range does not overflow.
  return float((clamp(value, low, high) / 2 - low / 2) / (high / 2 - low / 2));
}

vec3 color_at(vec2 point) {
  const vec2 on_grid = floor((point - camera.xy) / camera.zw);
  if (any(lessThan(on_grid, vec2(0))) || any(greaterThan(on_grid, vec2(2e9)))) return background.rgb;
  const uvec2 pitch = lengths.zy + room.w;
  const uvec2 tile = uvec2(on_grid) / pitch, within = uvec2(on_grid) % pitch;
  const uint image = tile.y * room.z + tile.x;
  if (tile.x >= room.z || max(tile.y, image) >= lengths.x || any(greaterThanEqual(within, lengths.zy)))
    return background.rgb;

  const uint first = image * strides.x + within.y * strides.y + within.x * strides.z;
  vec4 color = vec4(1);
  for (uint channel = 0; channel < lengths.w; ++channel) {
    const real value = element(first + channel * strides.w);
    if (isnan(value)) return background.rgb;
    color[channel] = channel < 3 ? level(value) : clamp(float(value) / background.a, 0, 1);
  }
  if (lengths.w == 1) return unpackUnorm4x8(colors[uint(color.r * 255 + 0.5)]).rgb;
  return mix(background.rgb, color.rgb, color.a);
}

// A pixel is the mean of what it covers, so that a thin line does not vanish from a shrunken image.
void main() {
  const uvec2 pixel = gl_GlobalInvocationID.xy;
  if (any(greaterThanEqual(pixel, room.xy))) return;
  vec3 sum = vec3(0);
  for (uint y = 0; y < taps.y; ++y)
    for (uint x = 0; x < taps.x; ++x) sum += color_at(vec2(pixel) + (vec2(x, y) + 0.5) / vec2(taps));
  pixels[pixel.y * room.x + pixel.x] = packUnorm4x8(vec4(sum / float(taps.x * taps.y), 1));
}
#endif
