// A branch is a cubic spline in arclength. It is sampled afresh for each view.

function valueAt(branch, length, column) {
  const { lengths, values, slopes } = branch;
  let low = 0;
  let high = lengths.length - 1;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (lengths[middle] <= length) low = middle;
    else high = middle;
  }
  const gap = lengths[high] - lengths[low];
  const s = (length - lengths[low]) / gap;
  const start = values[low][column] ?? NaN;
  const rise = (values[high][column] ?? NaN) - start;
  const bend = (1 - s) * (slopes[low][column] * gap - rise) - s * (slopes[high][column] * gap - rise);
  return start + s * rise + s * (1 - s) * bend;
}

// `view` has the two `columns`, and the `origin` and `scale` that turn them into pixels.
function placeAt(branch, length, view) {
  const [x, y] = view.columns.map((column) => valueAt(branch, length, column));
  return { length, x, y, ...toPixels([x, y], view) };
}

function toPixels([x, y], view) {
  return { u: (x - view.origin[0]) * view.scale[0], v: (y - view.origin[1]) * view.scale[1] };
}

// The visible runs of a span, each a list of places with no corner that shows.
function sample(branch, [start, stop], view) {
  const inner = branch.lengths.filter((length) => start < length && length < stop);
  const knots = [start, ...inner, stop].map((length) => placeAt(branch, length, view));
  const runs = [];
  function divide(a, b, depth) {
    const middle = placeAt(branch, (a.length + b.length) / 2, view);
    const bulge = Math.hypot(middle.u - (a.u + b.u) / 2, middle.v - (a.v + b.v) / 2);
    const reaches = (axis, size) => {
      const all = [a[axis], middle[axis], b[axis]];
      return Math.min(...all) - 2 * bulge <= size + 20 && Math.max(...all) + 2 * bulge >= -20;
    };
    if (!reaches("u", view.size[0]) || !reaches("v", view.size[1])) return;
    if (depth < 40 && (depth < 1 || bulge > 0.2 || Math.hypot(b.u - a.u, b.v - a.v) > 400)) {
      divide(a, middle, depth + 1);
      divide(middle, b, depth + 1);
    } else if (runs.at(-1)?.at(-1) === a) runs.at(-1).push(b);
    else runs.push([a, b]);
  }
  knots.slice(1).forEach((knot, k) => divide(knots[k], knot, 0));
  return runs;
}

// The arclength on a run that is nearest to a pixel, and how far that is.
function nearestOn(run, { u, v }) {
  let best = { distance: Infinity };
  run.slice(1).forEach((b, k) => {
    const a = run[k];
    const [du, dv] = [b.u - a.u, b.v - a.v];
    const s = Math.max(0, Math.min(1, ((u - a.u) * du + (v - a.v) * dv) / (du * du + dv * dv) || 0));
    const distance = Math.hypot(a.u + s * du - u, a.v + s * dv - v);
    if (distance < best.distance) best = { distance, length: a.length + s * (b.length - a.length) };
  });
  return best;
}
