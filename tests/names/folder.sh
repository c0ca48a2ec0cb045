#!/bin/sh
# A folder of .spv files names the kernels that match.
# shellcheck source=tests/names/common.sh
. "$(dirname "$0")/common.sh"

mkdir -p 'my shaders/Sharpen' empty
compiles a.spv 1
compiles b.spv 2
compiles c.spv 3
compiles new.spv 10
cp a.spv 'my shaders/blur.rows.comp.SPV'
ln -s "$HOME/b.spv" 'my shaders/Sharpen/shader.spv'
ln -s .. 'my shaders/Sharpen/round'

exits 0 "$vklap" run -o plain -- "$program" a.spv,main b.spv,main c.spv,main
shows '?,?,?' plain
shows '?,Sharpen,blur.rows' plain --spirv-dir 'my shaders/'
jq -e '[.kernels[] | select(.name_source == "spirv_file")] | length == 2' out >/dev/null || fail "wrong source"
shows blur.rows plain --spirv-dir 'my shaders' -k 'blur*'
exits 0 "$vklap" top --once --spirv-dir 'my shaders' plain
has out blur.rows
exits 0 env VK_VKLAP_PROFILER_SPIRV_DIR='my shaders' "$vklap" report plain
has out blur.rows

exits 0 "$vklap" inspect -o counted --spirv-dir 'my shaders' -k 'blur*' -- "$program" a.spv,main b.spv,main
reports "$vklap" '.kernels | length == 1 and .[0].name == "blur.rows" and .[0].inspection != null' counted
exits 0 "$vklap" run -o replaced --spirv-dir 'my shaders' --replace Sharpen=new.spv -- "$program" a.spv,main b.spv,main
is out '1 10 done'

# A run keeps the names that it was made with, and one that had none still pairs up once a file is rebuilt.
exits 0 "$vklap" run -o before --spirv-dir 'my shaders' -- "$program" a.spv,main b.spv,main c.spv,main
cp new.spv 'my shaders/blur.rows.comp.SPV'
shows '?,Sharpen,blur.rows' before
exits 0 "$vklap" run -o after -- "$program" new.spv,main b.spv,main c.spv,main
pairs 'blur.rows Sharpen' --spirv-dir 'my shaders' before after
pairs 'blur.rows Sharpen' --spirv-dir 'my shaders' plain after
exits 0 "$vklap" run -o named --spirv-dir 'my shaders' -- "$program" new.spv,main b.spv,main c.spv,main
pairs 'blur.rows Sharpen' plain named

cp a.spv 'my shaders/other.spv'
exits 0 "$vklap" diff -v --spirv-dir 'my shaders' plain after
has out ' 1 added, 1 removed'

echo 'void main() {}' >'my shaders/source.spv'
exits 0 "$vklap" report plain --spirv-dir 'my shaders'
has out Sharpen
has out 'source.spv names no kernel: it is text'
exits 0 "$vklap" run -o none --spirv-dir empty -- "$program" a.spv,main
has err 'it holds no .spv file'
cp new.spv empty
exits 0 "$vklap" report plain --spirv-dir empty
has out 'No .spv file in empty holds'
exits 2 "$vklap" report plain --spirv-dir missing
exits 2 "$vklap" run --spirv-dir missing -- "$program"
has err 'No such file'
