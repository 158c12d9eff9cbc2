// Points are [x, y]. A ring is a closed list of points. Nothing here changes its arguments.

const OVERLAP_ROWS = 256;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const between = (a, b, share) => [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];
export const inFrame = ([x, y], { width, height }) => [clamp(x, 0, width), clamp(y, 0, height)];

export const edges = (ring) => ring.map((point, index) => [point, ring[(index + 1) % ring.length]]);

export const signedArea = (ring) => edges(ring).reduce((sum, [a, b]) => sum + a[0] * b[1] - b[0] * a[1], 0) / 2;
export const area = (ring) => Math.abs(signedArea(ring));

/** The same shape, with no edge longer than `step`. */
export function subdivided(ring, step) {
  return edges(ring).flatMap(([a, b]) => {
    const count = Math.max(1, Math.ceil(distance(a, b) / step));
    return Array.from({ length: count }, (_, index) => between(a, b, index / count));
  });
}

/** The place on the rings closest to `target`, on the edge that starts at point `index` of ring `ring`. */
export function nearest(rings, target) {
  let best = null;
  rings.forEach((points, ring) => {
    edges(points).forEach(([a, b], index) => {
      const along = (target[0] - a[0]) * (b[0] - a[0]) + (target[1] - a[1]) * (b[1] - a[1]);
      const point = between(a, b, clamp(along / (distance(a, b) ** 2 || 1), 0, 1));
      const gap = distance(point, target);
      if (!best || gap < best.gap) best = { ring, index, point, gap };
    });
  });
  return best;
}

/** The ring cut at `place`, so that it starts there. */
export const startingAt = (ring, { index, point }) => [point, ...ring.slice(index + 1), ...ring.slice(0, index + 1)];

/** How far along the ring each point is from the first, and the whole length. */
function travelled(ring) {
  let length = 0;
  const stops = edges(ring).map(([a, b]) => {
    const start = length;
    length += distance(a, b);
    return start;
  });
  return { stops, length };
}

/** The point `way` along the ring from its first; negative goes backwards. */
export function pointAlong(ring, way) {
  const { stops, length } = travelled(ring);
  const target = ((way % length) + length) % length;
  const index = Math.max(0, stops.findLastIndex((stop) => stop <= target));
  const [a, b] = [ring[index], ring[(index + 1) % ring.length]];
  return between(a, b, (target - stops[index]) / (distance(a, b) || 1));
}

/** The ring's first point moved by [dx, dy]; its neighbours follow less and less, up to `reach` away. */
export function pulled(ring, [dx, dy], reach) {
  const { stops, length } = travelled(ring);
  const limit = Math.min(reach, length / 3);
  return ring.map(([x, y], index) => {
    const away = Math.min(stops[index], length - stops[index], limit) / limit;
    const weight = (1 + Math.cos(Math.PI * away)) / 2;
    return [x + dx * weight, y + dy * weight];
  });
}

export function crossing(a, b, c, d) {
  if (Math.max(a[0], b[0]) < Math.min(c[0], d[0]) || Math.min(a[0], b[0]) > Math.max(c[0], d[0])) return null;
  const side = (p, q, r) => (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0]);
  const [first, second] = [side(c, d, a), side(c, d, b)];
  const crosses = first * second < 0 && side(a, b, c) * side(a, b, d) < 0;
  return crosses ? between(a, b, first / (first - second)) : null;
}

function splitAtCrossing(ring) {
  for (let i = 0; i < ring.length - 2; i++) {
    for (let j = i + 2; j < ring.length; j++) {
      const point = crossing(ring[i], ring[i + 1], ring[j], ring[(j + 1) % ring.length]);
      if (point) {
        return [
          [point, ...ring.slice(i + 1, j + 1)],
          [...ring.slice(0, i + 1), point, ...ring.slice(j + 1)],
        ];
      }
    }
  }
  return null;
}

/** A hand-made ring fit to be measured: inside the photo, without repeats or stray loops. Null if nothing is left. */
export function tidied(points, size) {
  const rounded = points.map((point) => inFrame(point, size).map((value) => Math.round(value * 100) / 100));
  let ring = rounded.filter((point, index) => distance(point, rounded.at(index - 1)) > 0);
  for (let parts; (parts = splitAtCrossing(ring)); ) ring = area(parts[0]) > area(parts[1]) ? parts[0] : parts[1];
  return ring.length >= 3 && area(ring) >= 1 ? ring : null;
}

/** The Jaccard index of two sets of rings, each filled by the even-odd rule. */
export function overlap(first, second) {
  const sides = [first, second].map((rings) => rings.flatMap(edges));
  const heights = sides.flat().map(([a]) => a[1]).sort((a, b) => a - b);
  let [both, either] = [0, 0];
  for (let row = 0.5; row < OVERLAP_ROWS; row++) {
    const y = heights[0] + ((heights.at(-1) - heights[0]) * row) / OVERLAP_ROWS;
    const cuts = sides.flatMap((side, which) =>
      side
        .filter(([a, b]) => a[1] < y !== b[1] < y)
        .map(([a, b]) => ({ x: between(a, b, (y - a[1]) / (b[1] - a[1]))[0], which })),
    );
    const inside = [false, false];
    let last = 0;
    for (const { x, which } of cuts.sort((a, b) => a.x - b.x)) {
      if (inside[0] && inside[1]) both += x - last;
      if (inside[0] || inside[1]) either += x - last;
      inside[which] = !inside[which];
      last = x;
    }
  }
  return either ? both / either : 1;
}

/** Whether the point is inside the rings, by the even-odd rule. */
export function contains(rings, [x, y]) {
  const passed = rings.flatMap(edges).filter(([a, b]) => a[1] < y !== b[1] < y && between(a, b, (y - a[1]) / (b[1] - a[1]))[0] < x);
  return passed.length % 2 === 1;
}

/** [left, top, right, bottom] of the points. */
export function bounds(points) {
  const extreme = (pick, axis) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]);
  return [extreme(Math.min, 0), extreme(Math.min, 1), extreme(Math.max, 0), extreme(Math.max, 1)];
}
