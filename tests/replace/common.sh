# shellcheck shell=sh disable=SC2034
# Takes the three arguments of this folder's tests.
here=$(dirname "$(realpath "$0")")
vklap=$1 program=$2 vk14=$3
# shellcheck source=tests/cli/common.sh
. "$here/../cli/common.sh"
needs jq glslangValidator
export VK_VKLAP_PROFILER_ROOFS=off # they take a second or two

# compiles NAME DECLARATIONS BODY [FLAG]...: makes NAME.spv, a kernel with the buffer of the program's own.
compiles() {
    name=$1
    printf '#version 450\n%b\nlayout(binding = 0) buffer Data { uint words[]; };\nvoid main() {\n%b\n}\n' "$2" "$3" \
        >"$name.comp"
    shift 3
    exits 0 glslangValidator -V "$@" "$name.comp" -o "$name.spv"
}
wide='layout(local_size_x = 64) in;'
adds='words[gl_GlobalInvocationID.x] += 10u;'

# From here on, the newer lavapipe runs under the validation layer.
use_newer_stack() {
    [ -d "$vk14" ] || { echo "Vulkan 1.4 is not in VKLAP_DEPS: ./dev test installs it" && exit 77; }
    VK_DRIVER_FILES=$(find "$vk14/share/vulkan/icd.d" -name 'lvp_icd*.json' | head -n 1)
    export LD_LIBRARY_PATH="$vk14/lib" VK_ADD_LAYER_PATH="$vk14/share/vulkan/explicit_layer.d"
    export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
}
