// The controls, the plot and the panel of details.

const REACH = 10; // how many pixels a click may miss by
const GLYPHS = {
  circle: "○", triangle: "△", diamond: "◇", plus: "✚", square_pin: "⌑", inverted_triangle: "▽",
  square: "□", hex: "⬡", triangle_pin: "⟁", x: "×", circle_dot: "⊙",
};
const byId = (id) => document.getElementById(id);

const packed = Uint8Array.from(atob(byId("content").textContent), (letter) => letter.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const content = await new Response(unpacked).json();
await Bokeh.embed.embed_item(JSON.parse(byId("plot").dataset.item), "plot");
const model = (name) => Bokeh.documents[0].get_model_by_name(name);
const plot = model("plot");
const ranges = [plot.x_range, plot.y_range];

const points = new Map(content.points.map((point) => [point.id, { ...point, places: [] }]));
const branches = new Map(content.branches.map((branch) => [branch.id, { ...branch, stored: [] }]));
const atNodes = new Map();
for (const snapshot of content.snapshots) {
  if ("node" in snapshot) atNodes.set(snapshot.node, snapshot);
  else {
    const branch = branches.get(snapshot.branch);
    branch.stored.push({ snapshot, length: branch.lengths[branch.stations[snapshot.station]] });
  }
}
for (const branch of branches.values()) {
  for (const [station, node] of branch.nodes) {
    const length = branch.lengths[branch.stations[station]];
    points.get(node)?.places.push({ branch, length });
    if (atNodes.has(node)) branch.stored.push({ snapshot: atNodes.get(node), length });
  }
}

let drawn = [];
let marked = [];
let chosen = null;

const columns = () => ["x", "y"].map((axis) => Number(byId(axis).value));
const covers = (span, length) => span.ends[0] <= length && length <= span.ends[1];

function shownSpans(branch) {
  if (!boxes[branch.isotropy].checked) return [];
  return branch.spans.filter((span) => span.index === 0 || !byId("stable").checked);
}

function currentView() {
  const size = [plot.inner_width || 600, plot.inner_height || 400];
  const scale = ranges.map((range, axis) => size[axis] / (range.end - range.start));
  return { columns: columns(), origin: ranges.map((range) => range.start), scale, size };
}

function fill(name, rows, fields) {
  const filled = Object.entries(fields).map(([field, of]) => [field, rows.map(of)]);
  model(name).data = Object.fromEntries(filled);
}

function redraw() {
  const view = currentView();
  drawn = [...branches.values()].flatMap((branch) =>
    shownSpans(branch).flatMap((span) =>
      sample(branch, span.ends, view).map((run) => ({ branch, span, run })),
    ),
  );
  const lines = { xs: ({ run }) => run.map((p) => p.x), ys: ({ run }) => run.map((p) => p.y) };
  const colour = ({ branch }) => content.isotropies[branch.isotropy].colour;
  for (const stroke of Object.keys(content.strokes)) {
    fill(stroke, drawn.filter(({ span }) => span.stroke === stroke), { ...lines, colour });
  }
  marked = [...(byId("markers").checked ? points.values() : [])].flatMap((point) => {
    const on = point.places.find((p) => shownSpans(p.branch).some((span) => covers(span, p.length)));
    return on ? [{ point, ...placeAt(on.branch, on.length, view) }] : [];
  });
  const spots = { x: (p) => p.x, y: (p) => p.y };
  fill("points", marked, { ...spots, marker: (p) => p.point.marker });
  fill("chosen branch", drawn.filter((d) => d.branch === chosen?.branch && !chosen.point), lines);
  fill("chosen place", chosen ? [placeAt(chosen.branch, chosen.length, view)] : [], spots);
}

function fit() {
  columns().forEach((column, axis) => {
    let [low, high] = [Infinity, -Infinity];
    for (const branch of branches.values()) {
      for (const span of branch.spans) {
        for (const length of [...span.ends, ...branch.lengths.filter((l) => covers(span, l))]) {
          const value = valueAt(branch, length, column);
          if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
        }
      }
    }
    if (low > high) [low, high] = [0, 1];
    if (column === 0) low = Math.max(low, content.start);
    const margin = 0.04 * (high - low > 1e-9 * Math.abs(high) + 1e-14 ? high - low : Math.abs(high) + 1);
    const [start, end] = [low - margin, high + margin];
    ranges[axis].setv({ start, end, reset_start: start, reset_end: end });
    model(`${"xy"[axis]} label`).text = content.quantities[column].label;
  });
  redraw();
}

function factList(facts) {
  return html("dl", ...facts.flatMap(([heading, text]) => [html("dt", heading), html("dd", text)]));
}

function choose(choice) {
  chosen = choice;
  const { branch, length, point } = choice;
  // Between the solved points, the curve is good to fewer digits.
  const number = (at, column) => `${Number(valueAt(branch, at, column).toPrecision(point ? 8 : 5))}`;
  const values = content.quantities.map(({ label }, column) => [label, number(length, column)]);
  const here = branch.spans.filter((span) => covers(span, length));
  const standing = [
    ["Index", `${here[0]?.index}`],
    ["Optimality", here.map((span) => content.strokes[span.stroke].label).join(", ")],
  ];
  const away = (stored) => Math.abs(stored.length - length);
  const nearest = branch.stored.toSorted((a, b) => away(a) - away(b))[0];
  let note = "No solution of this branch is stored in the report.";
  if (nearest) {
    const beta = Number(valueAt(branch, nearest.length, 0).toPrecision(7));
    note = `${away(nearest) ? "The nearest stored solution of this branch," : "The solution"} at β = ${beta}:`;
  }
  byId("details").replaceChildren(
    html("h2", point ? `Point ${point.id}: ${point.kind}` : `Branch ${branch.id}`),
    html("div", note),
    ...(nearest ? pictures(content.frames, nearest.snapshot) : []),
    factList([...(point ?? branch).facts, ...(point ? [] : standing), ...values]),
  );
  byId("points").value = point?.id ?? "";
  redraw();
}

function choosePoint(point) {
  choose({ point, ...point.places[0] });
}

function tap(event) {
  const pixel = toPixels(event.detail, currentView());
  const closest = (hits) => hits.filter((h) => h.distance < REACH).sort((a, b) => a.distance - b.distance)[0];
  const mark = closest(marked.map((m) => ({ ...m, distance: Math.hypot(m.u - pixel.u, m.v - pixel.v) + 4 })));
  const line = closest(drawn.map(({ branch, run }) => ({ branch, ...nearestOn(run, pixel) })));
  if (mark) choosePoint(mark.point);
  else if (line) choose(line);
}

const boxes = content.isotropies.map(({ name, colour }, number) => {
  const box = Object.assign(html("input"), { type: "checkbox", checked: true, onchange: redraw });
  const swatch = Object.assign(html("span"), { className: "swatch" });
  swatch.style.background = colour;
  const count = content.branches.filter((branch) => branch.isotropy === number).length;
  byId("isotropies").append(html("label", box, swatch, `${name} · ${count}`));
  return box;
});
for (const id of ["all", "none"]) {
  byId(id).onclick = () => {
    for (const box of boxes) box.checked = id === "all";
    redraw();
  };
}
for (const axis of ["x", "y"]) {
  byId(axis).append(...content.quantities.map(({ label }, column) => new Option(label, column)));
  byId(axis).value = axis === "y" ? Math.min(1, content.quantities.length - 1) : 0;
  byId(axis).onchange = fit;
}
for (const point of points.values()) {
  const beta = valueAt(point.places[0].branch, point.places[0].length, 0).toPrecision(7);
  byId("points").append(new Option(`β = ${beta}: ${point.kind} (${point.id})`, point.id));
}
byId("points").onchange = ({ target }) => target.value && choosePoint(points.get(Number(target.value)));
byId("stable").onchange = byId("markers").onchange = redraw;

const used = new Set(content.branches.flatMap((branch) => branch.spans.map((span) => span.stroke)));
for (const [name, stroke] of Object.entries(content.strokes).filter(([name]) => used.has(name))) {
  const width = 1.4 * stroke.width;
  const look = { "stroke-width": width, "stroke-dasharray": stroke.dashes.map((d) => d * width) };
  const line = svg("svg", { width: 32, height: 9 }, svg("path", { d: "M0 4 h28", stroke: "#555", ...look }));
  byId("key").append(html("span", line, stroke.label));
}
for (const text of new Set(content.points.map((point) => `${GLYPHS[point.marker]} ${point.kind}`))) {
  byId("key").append(html("span", text));
}

let pending = 0;
function redrawSoon() {
  cancelAnimationFrame(pending);
  pending = requestAnimationFrame(redraw);
}
for (const range of ranges) range.change.connect(redrawSoon);
for (const side of ["inner_width", "inner_height"]) plot.properties[side].change.connect(redrawSoon);
window.addEventListener("plot-tap", tap);
fit();
document.body.dataset.ready = "true";
