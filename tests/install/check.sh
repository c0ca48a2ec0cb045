# shellcheck shell=sh
# What must hold for any installation. The caller sets $source to the project's folder.
# shellcheck source=tests/cli/common.sh
. "${source:?}/tests/cli/common.sh"
needs ffmpeg jq groff pkg-config make nm

blur() {
    exits 0 "$@" ffmpeg -nostdin -init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi \
        -i testsrc2=s=320x240:r=10:d=1 \
        -vf format=yuv420p,hwupload,gblur_vulkan,scale_vulkan=160:120,hwdownload,format=yuv420p -f framecrc -
}

check_ffmpeg() {
    blur env
    checksums=$(cat out)
    blur "$prefix/bin/vklap" run --
    is out "$checksums"
    has err "Full report"
    reports "$prefix/bin/vklap" '.dispatches.timed == 30 and any(.kernels[]; .name | startswith("gblur"))'
    blur env XDG_DATA_DIRS="$prefix/share" VK_INSTANCE_LAYERS=VK_LAYER_VKLAP_profiler VK_VKLAP_PROFILER_OUTPUT_DIR=bare
    is out "$checksums"
    reports "$prefix/bin/vklap" '.dispatches.timed == 30' bare
}

check_consumer() {
    exits 0 env LD_LIBRARY_PATH="$libraries" "$prefix/bin/vklap" run -- "$1"
    is out "mine, also mine, efficiency 1.0"
    reports "$prefix/bin/vklap" '.tasks[0].name == "consumer"'
}

# shellcheck disable=SC2046 # pkg-config gives several words
check_library() {
    libraries=$(dirname "$(find "$prefix" -name libvklap.so)")
    export PKG_CONFIG_PATH="$libraries/pkgconfig"
    cp -r "$source/tests/install/consumer" .
    exits 0 cc consumer/main.c -o by-pkg-config $(pkg-config --cflags --libs vklap)
    exits 0 cc consumer/main.c -o by-pkg-config-static \
        $(pkg-config --cflags --libs --static vklap | sed 's/-lvklap/-l:libvklap.a/')
    exits 0 cc -static consumer/main.c -o wholly-static $(pkg-config --cflags --libs --static vklap)
    exits 0 cmake -S consumer -B by-cmake -DCMAKE_PREFIX_PATH="$prefix"
    exits 0 cmake --build by-cmake
    for consumer in by-pkg-config by-pkg-config-static wholly-static by-cmake/shared by-cmake/static; do
        check_consumer "./$consumer"
    done
    nm -jg --defined-only "$libraries/libvklap.a" >symbols
    nm -jD --defined-only "$libraries/libvklap.so" >>symbols
    has symbols vklap_task_new
    exits 1 grep -v '^vklap[_.]\|^$' symbols
}

check_manual() {
    exits 0 groff -man -ww -Tascii -P-cbou "$prefix/share/man/man1/vklap.1"
    is err ""
    has out "--size-cap MB"
    has out "vklap doctor"
    for file in bash-completion/completions/vklap zsh/site-functions/_vklap fish/vendor_completions.d/vklap.fish \
        doc/vklap/vk_layer_settings.txt doc/vklap/docs/settings.md; do
        [ -s "$prefix/share/$file" ] || fail "$file is missing"
    done
}

check_installation() {
    prefix=$1
    check_manual
    check_library
    check_ffmpeg
}
