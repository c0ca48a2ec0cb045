#version 450
// Vulkan's memory model, and device addresses, 64-bit integers and subgroups of the kernel's own.
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint words[]; };
layout(buffer_reference) buffer Far { uint word; };
layout(push_constant) uniform Push { uint small; Far far; uint64_t large; };

void main() {
    subgroupBarrier();
    atomicAdd(words[gl_WorkGroupID.x], small + uint((uint64_t(far) ^ large) >> 29), gl_ScopeQueueFamily, 0, 0);
}
