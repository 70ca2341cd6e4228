#version 450

layout(location = 0) in vec3 point;  // y is up
layout(location = 0) out vec3 colour;

void main() {
  // An isometric view. Vulkan's y points down.
  gl_Position = vec4(0.48 * (point.x - point.z), 0.4 * (point.x + point.z) - point.y, 0, 1);
  gl_PointSize = 1;
  colour = mix(vec3(0.2, 0.5, 1), vec3(1, 0.9, 0.5), smoothstep(-0.12, 0.12, point.y));
}
