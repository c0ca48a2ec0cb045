// All that needs a browser. Starting one costs more than most tests, so they share it.
// For some of them: node --test-name-pattern=WORDS page.test.mjs
import {after} from "node:test";
import {closeBrowser} from "./page/browser.mjs";
import "./page/summary.mjs";
import "./page/text.mjs";
import "./page/timeline.mjs";
import "./page/address.mjs";
import "./page/inside.mjs";
import "./page/hostile.mjs";
import "./page/print.mjs";
import "./page/large.mjs";

after(closeBrowser);
