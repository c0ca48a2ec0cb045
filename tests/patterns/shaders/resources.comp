#version 450
// Uses one resource of each kind, over two sets, and leaves binding 2 of the first set alone.

layout(set = 0, binding = 0) buffer Output { uint word; } outputs[2];
layout(set = 0, binding = 1) uniform Input { uint value; };
layout(set = 1, binding = 0, r32ui) uniform writeonly uimageBuffer texels;
layout(set = 1, binding = 1, rgba8) uniform writeonly image2D picture;

void main() {
    outputs[0].word = value;
    outputs[1].word = value + 1;
    imageStore(texels, 0, uvec4(value + 2));
    imageStore(picture, ivec2(0), vec4(1));
}
