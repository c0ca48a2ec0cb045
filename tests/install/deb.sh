#!/bin/sh
# Packs the build as a .deb, and uses that, unpacked in a private folder.
source=$1 build=$2
# shellcheck source=tests/install/check.sh
. "$source/tests/install/check.sh"
needs dpkg-deb dpkg-shlibdeps file

exits 0 cpack --config "$build/CPackConfig.cmake" -B packed
exits 0 dpkg-deb --field packed/vklap_*.deb Depends
has out zlib1g
exits 0 dpkg-deb -x packed/vklap_*.deb root
rm -r packed
check_installation "$HOME/root/usr"
exits 0 env LSAN_OPTIONS=detect_leaks=0 root/usr/bin/vklap doctor --verify
has out "inspect    counts     ok"
