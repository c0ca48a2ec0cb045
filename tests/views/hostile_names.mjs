// The names of play_hostile() in scene.c, as they are printed.
import assert from "node:assert/strict";

export const PRINTED = [
    "say \"hi\", it's \\",
    "</script><script>window.harmed=1</script><img src=x>",
    "=cmd|' /C calc'!A0",
    "\\x1b[31mred\\x1b]0;title\\x07",
    "two\\x0alines\\x0d\\x09and a tab",
    "bad\\xff\\xc0\\xaf\\xed\\xa0\\x80 bytes",
];

export const assertSame = (names, expected = PRINTED) => assert.deepEqual([...names].flat().sort(), [...expected].sort());
