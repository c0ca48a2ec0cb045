// A small image classifier in TensorFlow.js, on Dawn: node tfjs.mjs DEPS STEPS [TOGGLE,...]
// Each step classifies a batch and reads the answer back. It prints a checksum.
import { createRequire } from "node:module";
import process from "node:process";
import { checksum, openDawn } from "./open_dawn.mjs";

const [deps, steps, toggles] = process.argv.slice(2);
await openDawn(deps, toggles);
const require = createRequire(`${deps}/tfjs/`);
const tf = require("@tensorflow/tfjs-core");
require("@tensorflow/tfjs-backend-webgpu");
tf.env().set("WEBGPU_CPU_FORWARD", false); // or small tensors stay on the CPU
await tf.setBackend("webgpu");

const wave = (...shape) =>
    tf.tensor(Float32Array.from({ length: tf.util.sizeFromShape(shape) }, (_, i) => Math.sin(i * i) / 4), shape);
const images = wave(4, 16, 16, 4), filter = wave(3, 3, 4, 8), weights = wave(8 * 8 * 8, 12);

let answer;
for (let step = 0; step < steps; step++) {
    const odds = tf.tidy(() => {
        const features = tf.maxPool(tf.relu(tf.conv2d(images, filter, 1, "same")), 2, 2, "valid");
        return tf.softmax(tf.matMul(tf.reshape(features, [4, -1]), weights));
    });
    answer = await odds.data();
    odds.dispose();
}
process.stdout.write(`${checksum(answer)}\n`);
tf.backend().device.destroy();
process.exit(0); // Dawn would keep the process alive
