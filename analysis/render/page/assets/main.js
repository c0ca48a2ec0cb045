// Starts the page, and joins the findings and the tables to the timeline.
import {readModel} from "./data.js";
import {byId} from "./dom.js";
import {showInside} from "./inside.js";
import {showSummary} from "./summary.js";
import {showTables} from "./tables.js";
import {connectTheme} from "./theme.js";
import {showTimeline} from "./timeline/card.js";

async function start() {
    let spotlight = null;
    connectTheme(isPrinting => spotlight?.timeline.restyle(isPrinting));
    const model = await readModel(byId("data").textContent);
    showSummary(model, (finding, item) => spotlight?.pickFinding(finding, item));
    showTables(model, (name, item) => spotlight?.pickKernel(name, item));
    showInside(model);
    byId("loading").hidden = true;
    document.querySelector("main").hidden = false;
    spotlight = showTimeline(model);
}

start().catch(error => {
    byId("loading").textContent = `This report cannot be read: ${error.message}`;
    throw error;
});
