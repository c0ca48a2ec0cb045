#!/bin/sh
# Installs the last commit from a clone with plain CMake and no CMocka, removes the clone, and moves the installation.
source=$1
# shellcheck source=tests/install/check.sh
. "$source/tests/install/check.sh"
needs git
[ -e "$source/.git" ] || { echo "the source is not a git repository" && exit 77; }

git config --global safe.directory '*'
exits 0 git clone "file://$source" clone
mkdir hidden
printf 'Name: cmocka\nDescription: absent\nVersion: 0\nRequires: absent\n' >hidden/cmocka.pc
# Without optimisation, to be quick.
exits 0 env PKG_CONFIG_PATH="$HOME/hidden" cmake -S clone -B clone/build -DCMAKE_BUILD_TYPE=None
has out "The tests are left out"
exits 0 cmake --build clone/build --parallel 2
exits 0 cmake --install clone/build --prefix "$HOME/first"
rm -rf clone
mv first moved
check_installation "$HOME/moved"
