// Shaders for the scripted inspections. Each has one scattered store.
import {compiled} from "./runs.mjs";

export const DECLARATIONS = "layout(local_size_x = 256) in;\nlayout(binding = 0) buffer B { float values[]; };";
export const STORE = "values[gl_GlobalInvocationID.x * 8] = 1.0;";
const HOSTILE = "</script><script>window.harmed = 1</script>\x1b]0;title\x07\u202e";
export const plain = `${DECLARATIONS}\n// ${HOSTILE}\nvoid main() {\r\n\t${STORE}\n}`;
export const withSource = compiled(plain, "-g"), bare = compiled(plain);
export const matrices = compiled(`#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
${DECLARATIONS}
void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> m =
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(2.0);
    coopMatStore(m, values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    ${STORE}
}`, "--target-env", "vulkan1.3");
