// Pictures of one solution. Users' text only ever enters the page as text nodes.

function html(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const WIDTH = 440;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const label = (x, y, anchor, text, turn = 0) =>
  svg("text", { "text-anchor": anchor, transform: `translate(${x} ${y}) rotate(${turn})` }, text);

function rowsOf(encoded, count) {
  const levels = Array.from(atob(encoded), (letter) => letter.charCodeAt(0) / 255);
  return Array.from({ length: levels.length / count }, (_, row) =>
    levels.slice(row * count, (row + 1) * count),
  );
}

function cellsPicture(frame, encoded) {
  const { labels } = frame;
  const q = rowsOf(encoded, labels.length);
  const classes = frame.classes ?? q.map((_, row) => `${row + 1}`);
  const numbered = labels.length > 20 && labels.every((text, k) => text === `${k + 1}`);
  const room = (texts) => 10 + 6.5 * Math.min(20, Math.max(...texts.map((text) => text.length)));
  const left = room(classes);
  const width = Math.max(numbered ? 0 : 12, Math.min(48, (WIDTH - left - 10) / labels.length));
  const height = Math.max(3, Math.min(30, 260 / q.length));
  const [right, bottom] = [left + width * labels.length, height * q.length];
  const level = numbered || room(labels) <= width;
  const picture = svg("svg", { width: right + 10, height: bottom + (level ? 18 : room(labels)) });
  q.forEach((shares, row) => {
    shares.forEach((share, column) => {
      const grey = Math.round(255 * (1 - share));
      const box = { x: left + column * width, y: row * height, width, height, class: "cell" };
      const hint = svg("title", {}, `${labels[column]}, class ${classes[row]}: ${share.toFixed(2)}`);
      const look = { fill: `rgb(${grey} ${grey} ${grey})`, "shape-rendering": "crispEdges" };
      picture.append(svg("rect", { ...box, ...look }, hint));
    });
    if (row % Math.ceil(12 / height) === 0) {
      picture.append(label(left - 5, (row + 0.5) * height + 4, "end", shortened(classes[row], 20)));
    }
  });
  labels.forEach((text, column) => {
    const x = left + (column + 0.5) * width;
    if (numbered && column > 0 && column % 10 !== 9) return;
    if (level) picture.append(label(x, bottom + 14, "middle", text));
    else picture.append(label(x + 4, bottom + 5, "end", shortened(text, 20), -90));
  });
  const outline = { x: left, y: 0.5, width: right - left, height: bottom, fill: "none", stroke: "#777" };
  picture.append(svg("rect", outline));
  return [picture, `q(class | ${frame.name}), from white (0) to black (1)`];
}

function pointsPicture(frame, encoded, centroids) {
  // Equal classes share a centroid, and count as one cluster.
  const clusters = new Map();
  rowsOf(encoded, frame.places.length).forEach((shares, row) => {
    if (centroids[row][0] === null) return;
    const earlier = clusters.get(`${centroids[row]}`)?.shares;
    const sums = shares.map((share, k) => share + (earlier?.[k] ?? 0));
    clusters.set(`${centroids[row]}`, { centre: centroids[row], shares: sums });
  });
  const groups = [...clusters.values()];
  const [across, up] = [[24, WIDTH - 8], [292, 8]].map(([from, to], axis) => {
    const all = frame.places.map((place) => place[axis] ?? 0);
    const [low, high] = [Math.min(...all), Math.max(...all)];
    return (place) => from + (to - from) * (high > low ? (place[axis] - low) / (high - low) : 0.5);
  });
  const picture = svg("svg", { width: WIDTH, height: 318 });
  frame.places.forEach((place, k) => {
    const shares = groups.map((group) => group.shares[k]);
    const most = Math.max(...shares);
    const fill = frame.colours[shares.indexOf(most) % frame.colours.length];
    const dot = { cx: across(place), cy: up(place), r: frame.places.length > 400 ? 2 : 3.5 };
    const look = { fill, opacity: 0.25 + 0.75 * most ** 2, class: "dot" };
    picture.append(svg("circle", { ...dot, ...look }, svg("title", {}, frame.labels[k])));
  });
  for (const { centre } of groups) {
    const d = `M${across(centre)} ${up(centre)} m-5 -5 l10 10 m-10 0 l10 -10`;
    picture.append(svg("path", { d, stroke: "black", "stroke-width": 2.5, class: "centroid" }));
  }
  picture.append(label(WIDTH / 2, 313, "middle", frame.axes[0]));
  picture.append(label(11, 150, "middle", frame.axes[1] ?? "", -90));
  return [picture, "Points by most probable class, paler where unsure; × marks a centroid"];
}

function vectorPicture(x) {
  const largest = Math.max(...x.map(Math.abs));
  const width = Math.min(48, WIDTH / x.length);
  const picture = svg("svg", { width: WIDTH, height: 162 });
  x.forEach((entry, k) => {
    const height = (80 * Math.abs(entry)) / (largest || 1);
    const bar = { x: k * width, y: entry > 0 ? 80 - height : 80, width: 0.85 * width, height };
    picture.append(svg("rect", { ...bar, fill: "#0072B2" }, svg("title", {}, `x[${k}] = ${entry}`)));
  });
  picture.append(svg("path", { d: `M0 80 h${width * x.length}`, stroke: "black" }));
  return [picture, x.length > 8 ? `x, with entries up to ±${largest}` : `x = (${x.join(", ")})`];
}

function pictures(frames, snapshot) {
  return frames.map((frame, side) => {
    const [picture, caption] = {
      cells: () => cellsPicture(frame, snapshot.q[side]),
      points: () => pointsPicture(frame, snapshot.q[side], snapshot.centroids),
      vector: () => vectorPicture(snapshot.x),
    }[frame.form]();
    return html("figure", picture, html("figcaption", frame.cut ? `${caption}: ${frame.cut}` : caption));
  });
}
