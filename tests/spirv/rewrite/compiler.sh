#!/bin/sh
# Usage: compiler.sh STACK SPIRV_CHECK LEAST NEEDED COMMAND...
# Runs a real program on the lavapipe of STACK, which saves each module that it is given. Then checks that they can all
# be rewritten, and that they hold at least LEAST compute entry points. It is skipped if the file NEEDED is missing.
set -eu
stack=$1 check=$2 least=$3 needed=$4
shift 4
if [ ! -e "$needed" ]; then
    echo "$needed is missing: ./dev test installs what it needs"
    exit 77
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
driver=$(echo "$stack"/share/vulkan/icd.d/lvp_icd*.json)
VK_DRIVER_FILES=$driver MESA_SHADER_CACHE_DISABLE=true MESA_SPIRV_DUMP_PATH=$folder "$@"
"$check" "$least" "$folder"/*
