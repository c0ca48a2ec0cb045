// Two entry points: one with workgroup memory, which Tint zeroes behind a barrier, and one with immediate data.
enable subgroups;
requires immediate_address_space;

struct Push { scale: u32, bias: vec2u }
var<immediate> push: Push;
@group(0) @binding(0) var<storage, read_write> words: array<u32>;
var<workgroup> total: atomic<u32>;
override width = 32u;

@compute @workgroup_size(width)
fn gather(@builtin(global_invocation_id) at: vec3u, @builtin(num_workgroups) grid: vec3u) {
    atomicAdd(&total, subgroupAdd(words[at.x]));
    workgroupBarrier();
    words[at.x] = atomicLoad(&total) / grid.x;
}

@compute @workgroup_size(64)
fn scale(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    if (index > 40) {
        return;
    }
    let copy = push;
    words[group.x * 64 + index] = copy.scale * index + copy.bias.y;
}
