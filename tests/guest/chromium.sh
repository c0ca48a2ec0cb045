#!/bin/sh
# Usage: chromium.sh PAGE. Opens the page in headless Chromium, with WebGPU going through the Vulkan loader, and no
# network. It works in the current folder.
set -eu

# WebGPU accepts no software driver but SwiftShader, which it opens directly, past the loader and its layers. So Chromium
# runs from a folder in which that file is the loader, and the loader finds the driver in the old place.
installed=/usr/lib/chromium
mkdir browser
ln -s "$installed"/* browser
rm browser/chromium browser/*swiftshader*
ln -s libvulkan.so.1 browser/libvk_swiftshader.so
ln "$installed/chromium" browser 2>/dev/null || cp "$installed/chromium" browser
export VK_DRIVER_FILES="$installed/vk_swiftshader_icd.json"
export DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled:
unset DISPLAY WAYLAND_DISPLAY

set -- browser/chromium --headless --user-data-dir=profile --no-first-run --enable-logging=stderr \
    --enable-unsafe-webgpu --disable-background-networking --disable-component-update --disable-crash-reporter \
    --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND' "file://$1"

# Its sandbox needs user namespaces, and refuses to run as root.
apart='unshare --user --map-user=1000 --map-group=1000 --net'
if $apart true; then
    # shellcheck disable=SC2086 # it is split on purpose
    exec $apart "$@"
fi
exec "$@" --no-sandbox
