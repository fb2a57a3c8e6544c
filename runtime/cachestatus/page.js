"use strict";

// Durations arrive in nanoseconds.
const second = 1e9;
const plotted = 120 * second;
const slowWait = 0.05 * second;
const listedLosses = 20;

const ends = [
  { id: "filter", name: "Filter", meaning: "rejected as absent", keys: m => m.Rejections },
  { id: "local", name: "Local", meaning: "hits in this process", keys: m => m.LocalHits },
  { id: "redis", name: "Redis", meaning: "hits in Redis", keys: m => m.RedisHits },
  { id: "origin", name: "Origin", meaning: "misses and bypasses", keys: m => m.Misses + m.Bypasses },
];

const byId = id => document.getElementById(id);
const sum = numbers => numbers.reduce((a, b) => a + b, 0);

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const exact = new Intl.NumberFormat("en").format;
const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 }).format;

function inUnits(value, units) {
  const [size, unit] = units.findLast(([size]) => value >= size) ?? units[0];
  return `${Number((value / size).toPrecision(3))} ${unit}`;
}
const bytes = n => inUnits(n, [[1, "B"], [2 ** 10, "KiB"], [2 ** 20, "MiB"], [2 ** 30, "GiB"]]);
const duration = ns => inUnits(ns, [[1e3, "µs"], [1e6, "ms"], [second, "s"], [60 * second, "min"], [3600 * second, "h"]]);

// A cell is its text, or [text, class], or a function that draws it.
const count = (n, tone = "") => [n < 1e7 ? exact(n) : short(n), n ? tone : "zero"];
const mean = h => h.Count ? duration(h.Sum / h.Count) : ["–", "zero"];
function quantile(h, bounds, share) {
  if (!h.Count) return ["–", "zero"];
  let upTo = 0;
  const i = h.Buckets.findIndex(n => (upTo += n) >= share * h.Count);
  return i < 0 ? [`over ${duration(bounds.at(-1))}`, "bad"] : duration(bounds[i]);
}
function fromMemory(methods) {
  const all = sum(ends.flatMap(end => methods.map(end.keys)));
  return all ? percent(sum(methods.map(m => m.LocalHits + m.Rejections)) / all) : ["–", "zero"];
}
const tones = {
  lease: "good", closed: "good", ready: "good", rebuilding: "good", open: "bad", doubted: "bad",
  recovering: "warn", unbuilt: "warn", building: "warn", "writes-only": "warn", verify: "warn",
};
const state = name => [name, tones[name]];
const method = m => `${m.Repository}.${m.Name}`;

const split = m => cell => {
  const bar = document.createElement("div");
  bar.className = "split";
  for (const end of ends) {
    const part = bar.appendChild(document.createElement("i"));
    part.className = end.id;
    part.style.flexGrow = end.keys(m);
    part.title = end.name;
  }
  cell.replaceChildren(bar);
};

const columns = {
  cache: {
    "Breaker": s => s.Breaker === "none" ? "no Redis" : state(s.Breaker),
    "Redis errors": s => count(s.RedisErrors, "warn"),
    "Replay queue": s => count(s.ReplayQueue, "bad"),
    "Log syncs": s => count(s.Syncs),
    "Local entries": s => count(s.LocalEntries),
    "Local size": s => bytes(s.LocalBytes),
    "Local resets": s => count(s.Resets),
  },
  trust: {
    "Trust": s => state(s.Trust),
    "Reads from memory": s => fromMemory(s.Methods ?? []),
    "Holders": s => count(s.Holders),
    "Writes that waited": s => count(s.WriterWaits.Count),
    "Mean wait": s => mean(s.WriterWaits),
    "Half within": s => quantile(s.WriterWaits, s.Bounds, 0.5),
    "99% within": s => quantile(s.WriterWaits, s.Bounds, 0.99),
  },
  delays: {
    "Instance": d => d.Instance,
    "Writes": d => count(d.Writes),
    "Mean wait": d => [duration(d.Sum / d.Writes), d.Sum / d.Writes > slowWait ? "warn" : ""],
    "In all": d => duration(d.Sum),
  },
  unmatched: {
    "In Modes or AuditRates": name => [name, "bad"],
  },
  reads: {
    "Method": method,
    "Mode": m => m.Overridden ? [`${m.Mode} (override)`, "warn"] : state(m.Mode),
    "Where they end": split,
    "Filter": m => count(m.Rejections),
    "Local": m => count(m.LocalHits),
    "Redis": m => count(m.RedisHits),
    "Misses": m => count(m.Misses),
    "Bypasses": m => count(m.Bypasses),
    "Absences": m => count(m.Absences),
    "Stale": m => count(m.StaleAnswers),
    "Refused": m => count(m.Refusals),
    "Shed": m => count(m.Shed, "bad"),
  },
  loads: {
    "Method": method,
    "Loads": m => count(m.Loads.Count),
    "Mean time": m => mean(m.Loads),
    "Absent": m => count(m.AbsentLoads),
    "Errors": m => count(m.LoadErrors, "bad"),
    "Shared": m => count(m.SharedLoads),
    "Lease waits": m => count(m.LeaseWaits),
    "Refreshes": m => count(m.Refreshes),
    "Unfit": m => count(m.Unfit, "warn"),
    "Verified": m => count(m.Verified),
    "Mismatches": m => count(m.Mismatches, "bad"),
  },
  losses: {
    "Read": loss => method(loss.read),
    "Write": loss => loss.write || "others",
    "Entries": loss => count(loss.entries),
    "Of its misses": loss => loss.read.Misses ? percent(Math.min(1, loss.entries / loss.read.Misses)) : ["–", "zero"],
  },
  writes: {
    "Method": method,
    "Writes": m => count(m.Writes),
    "Dropped by key": m => count(m.KeyDrops),
    "Dropped by prefix": m => count(m.PrefixDrops),
    "Dropped by rows": m => count(m.RowDrops),
    "Dropped whole": m => count(m.WholeDrops),
    "Refused": m => count(m.Refusals),
  },
  filters: {
    "Method": method,
    "State": f => [f.State.endsWith("building") && f.Scanned ? `${f.State}, ${short(f.Scanned)} keys` : f.State, tones[f.State]],
    "Age": f => f.Age ? duration(f.Age) : ["–", "zero"],
    "Size": f => bytes(f.Bytes),
    "Keys": f => count(f.Keys),
    "Capacity": f => count(f.Capacity),
    "Fill": f => [percent(f.Fill), f.Fill > 0.9 ? "warn" : ""],
    "Estimated false positives": f => rate(f.EstimatedFalsePositives),
    "Observed": f => rate(f.ObservedFalsePositives),
    "Audits": f => count(f.Audits),
    "Rows found": f => count(f.AuditRows, "bad"),
  },
};
const rate = share => share > 0 && share < 1e-6 ? `<${percent(1e-6)}` : percent(share);

// drawTable changes only the cells that differ, so that a selection survives.
function drawTable(id, items) {
  const table = byId(id);
  table.closest("section").hidden = items.length === 0;
  if (!table.tHead) {
    const head = table.createTHead().insertRow();
    for (const title of Object.keys(columns[id])) head.appendChild(document.createElement("th")).textContent = title;
    table.createTBody();
  }
  const body = table.tBodies[0];
  while (body.rows.length > items.length) body.deleteRow(-1);
  items.forEach((item, i) => {
    const row = body.rows[i] ?? body.insertRow();
    Object.values(columns[id]).forEach((column, j) => drawCell(row.cells[j] ?? row.insertCell(), column(item)));
  });
}

function drawCell(cell, content) {
  if (typeof content === "function") return content(cell);
  const [text, tone = ""] = [content].flat();
  if (cell.textContent !== text) cell.textContent = text;
  cell.className = tone;
}

const figures = ends.map(end => {
  const figure = byId("plot").content.firstElementChild.cloneNode(true);
  figure.className = end.id;
  figure.querySelector("b").textContent = end.name;
  figure.querySelector(".meaning").textContent = end.meaning;
  return byId("plots").appendChild(figure);
});

let samples = []; // of one process: { start, time, totals for each of ends }

function record(report, reads) {
  const sample = { start: report.Start, time: report.Uptime, totals: ends.map(end => sum(reads.map(end.keys))) };
  samples = samples.filter(s => s.start === sample.start && s.time < sample.time && sample.time - s.time <= plotted);
  samples.push(sample);
}

function drawPlots() {
  const steps = samples.slice(1).map((to, i) => {
    const from = samples[i];
    return { time: to.time, rates: to.totals.map((n, e) => (n - from.totals[e]) * second / (to.time - from.time)) };
  });
  const latest = steps.at(-1)?.rates;
  const span = samples.at(-1).time - samples[0].time;
  figures.forEach((figure, e) => {
    const part = name => figure.querySelector(name);
    const peak = Math.max(0, ...steps.map(step => step.rates[e]));
    const point = (time, rates) => `${(100 * (time - samples[0].time) / span).toFixed(2)},${(100 * (1 - rates[e] / (peak || 1))).toFixed(2)}`;
    const line = latest ? [point(samples[0].time, steps[0].rates), ...steps.map(step => point(step.time, step.rates))].join(" ") : "";
    part("polyline").setAttribute("points", line);
    part("polygon").setAttribute("points", `0,100 ${line} 100,100`);
    part(".rate").textContent = latest ? `${short(latest[e])}/s` : "–";
    part(".share").textContent = latest && sum(latest) ? percent(latest[e] / sum(latest)) : "";
    part(".span").textContent = latest ? `last ${duration(span)}` : "measuring";
    part(".peak").textContent = latest ? `peak ${short(peak)}/s` : "";
  });
}

function worstLosses(reads) {
  const losses = reads.flatMap(read => Object.entries(read.Lost ?? {}).map(([write, entries]) => ({ read, write, entries })));
  return losses.sort((a, b) => b.entries - a.entries).slice(0, listedLosses);
}

function draw(report) {
  const methods = report.Methods ?? [];
  const reads = methods.filter(m => m.Mode);
  document.title = `Cache ${report.Namespace}`;
  drawCell(byId("namespace"), report.Namespace);
  drawTable("cache", [report]);
  drawTable("trust", report.Breaker === "none" ? [] : [report]);
  drawTable("delays", report.Delays ?? []);
  drawTable("unmatched", report.Unmatched ?? []);
  drawTable("reads", reads);
  drawTable("loads", reads);
  drawTable("losses", worstLosses(reads));
  drawTable("writes", methods.filter(m => !m.Mode));
  drawTable("filters", report.Filters ?? []);
  record(report, reads);
  drawPlots();
}

async function poll() {
  // The page's own query stays, for a proxy that routes or admits by it.
  const url = new URL(location.origin + location.pathname + location.search);
  url.searchParams.set("json", "");
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    draw(await response.json());
    drawCell(byId("connection"), ["Live", "good"]);
    document.body.className = "";
  } catch (error) {
    drawCell(byId("connection"), [`Not updating: ${error.message}`, "bad"]);
    document.body.className = "offline";
  }
  setTimeout(poll, 1000);
}

poll();
