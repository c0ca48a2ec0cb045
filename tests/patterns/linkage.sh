#!/bin/sh
# usage: linkage.sh LAYER
# The layer needs no library but libc, and exports nothing but the loader's entry points. A sanitizer's runtime is let by.
set -eu

dynamic=$(readelf --dynamic "$1")
symbols=$(nm --dynamic --defined-only --format=just-symbols "$1")
echo "$dynamic" | grep -q 'NEEDED.*\[libc\.so'
echo "$symbols" | grep -q '^vklap_GetInstanceProcAddr$'

if echo "$dynamic" | grep NEEDED | grep -Ev '\[(libc|ld-linux.*|lib(a|ub|t)san)\.so'; then
    echo "the layer needs the libraries above" >&2
    exit 1
fi
if echo "$symbols" | grep -Ev '^(vklap_(Get(Instance|Device)ProcAddr|EnumerateInstanceExtensionProperties)|(vk|vklap_)NegotiateLoaderLayerInterfaceVersion)$'; then
    echo "the layer exports the symbols above" >&2
    exit 1
fi
