"""A game of life in wgpu-py: wgpu_py.py FRAMES SIDE. Each frame takes four steps, draws them and reads the picture."""

import sys
import zlib

import wgpu

STEPS_A_FRAME = 4
SHADERS = """
@group(0) @binding(0) var<storage, read> cells: array<u32>;
@group(0) @binding(1) var<storage, read_write> next: array<u32>;

@compute @workgroup_size(8, 8)
fn live(@builtin(global_invocation_id) at: vec3u) {
    var around = 0u;
    for (var i = 0u; i < 9u; i++) {
        around += cells[(at.y + SIDE + i / 3u - 1u) % SIDE * SIDE + (at.x + SIDE + i % 3u - 1u) % SIDE];
    }
    next[at.y * SIDE + at.x] = u32(around == 3u || around == 3u + cells[at.y * SIDE + at.x]);
}

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner & 2u) * 2.0 - 1.0, 0.0, 1.0);
}

@fragment
fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(f32(cells[u32(at.y) * SIDE + u32(at.x)]));
}
"""


def main(frames: int, side: int) -> None:
    device = wgpu.gpu.request_adapter_sync(power_preference="high-performance").request_device_sync()
    module = device.create_shader_module(code=f"const SIDE = {side}u;{SHADERS}")
    live = device.create_compute_pipeline(layout="auto", compute={"module": module})
    shade = device.create_render_pipeline(
        layout="auto", vertex={"module": module}, fragment={"module": module, "targets": [{"format": "rgba8unorm"}]})
    seed = b"".join((zlib.crc32(str(i).encode()) % 2).to_bytes(4, "little") for i in range(side * side))
    boards = [device.create_buffer_with_data(data=seed, usage="STORAGE") for _ in range(2)]
    picture = device.create_texture(size=(side, side, 1), format="rgba8unorm", usage="RENDER_ATTACHMENT|COPY_SRC")
    canvas = {"view": picture.create_view(), "load_op": "clear", "store_op": "store"}
    *turns, shown = [
        device.create_bind_group(layout=pipeline.get_bind_group_layout(0),
                                 entries=[{"binding": i, "resource": {"buffer": b}} for i, b in enumerate(buffers)])
        for pipeline, buffers in [(live, boards), (live, boards[::-1]), (shade, boards[:1])]]

    checksum = 0
    for _ in range(frames):
        encoder = device.create_command_encoder()
        steps = encoder.begin_compute_pass()
        steps.set_pipeline(live)
        for step in range(STEPS_A_FRAME):
            steps.set_bind_group(0, turns[step % 2])
            steps.dispatch_workgroups(side // 8, side // 8)
        steps.end()
        drawing = encoder.begin_render_pass(color_attachments=[canvas])
        drawing.set_pipeline(shade)
        drawing.set_bind_group(0, shown)
        drawing.draw(3)
        drawing.end()
        device.queue.submit([encoder.finish()])
        pixels = device.queue.read_texture({"texture": picture}, {"bytes_per_row": 4 * side}, picture.size)
        checksum = zlib.crc32(pixels, checksum)
    print(f"{checksum:08x}")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
