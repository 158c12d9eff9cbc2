// What a drawn line means: a whole new border, or a new stretch of the old one.

import { area, contains, crossing, distance, edges, nearest, overlap, startingAt } from "../geometry.js";

const LOOP_GAP = 0.5; // between a loop's ends, as a share of its width: a notch's ends are further apart
const LONE_LOOP_GAP = 0.3; // as a share of its length, where it never meets the border
const END_SHARE = 0.25; // of a line's length, in which each end may overshoot the other
const LEAP = 1.5; // times the longest step between points
const MOSTLY_AGREES = 0.4; // Jaccard index

export const lengthOf = (line) => line.slice(1).reduce((sum, point, index) => sum + distance(point, line[index]), 0);

/** How many of the line's first points lie within `length` of its start. */
function countWithin(line, length) {
  let [count, gone] = [1, 0];
  while (count < line.length && (gone += distance(line[count - 1], line[count])) <= length) count++;
  return count;
}

/** The line cut where its ends come closest, if that is close for the size of what it encloses. */
function loopOf(line) {
  const reach = END_SHARE * lengthOf(line);
  const [heads, tails] = [countWithin(line, reach), countWithin(line.toReversed(), reach)];
  let best = { gap: Infinity };
  for (let first = 0; first < heads; first++) {
    for (let last = line.length - tails; last < line.length; last++) {
      const gap = distance(line[first], line[last]);
      if (gap < best.gap) best = { gap, first, last };
    }
  }
  const loop = line.slice(best.first, best.last + 1);
  const width = (4 * area(loop)) / (lengthOf(loop) + best.gap);
  return best.gap < LOOP_GAP * width ? loop : null;
}

/** Where the line meets the ring, in order: each crossing, and each end that stops within `snap` of it. */
function meetings(line, ring, snap) {
  const sides = edges(ring);
  const crossings = line.slice(1).flatMap((end, index) =>
    sides
      .map(([a, b]) => crossing(line[index], end, a, b))
      .filter(Boolean)
      .sort((a, b) => distance(a, line[index]) - distance(b, line[index]))
      .map((point) => ({ point, before: index + 1, after: index + 1 })),
  );
  const endAt = (point, closest, place) =>
    nearest([ring], point).gap <= snap && !(closest && distance(closest.point, point) <= 2 * snap) ? [{ point, ...place }] : [];
  return [
    ...endAt(line[0], crossings[0], { before: 0, after: 1 }),
    ...crossings,
    ...endAt(line.at(-1), crossings.at(-1), { before: line.length - 1, after: line.length }),
  ];
}

/** The ring with `stretch` in place of the part between its ends, both ways round, the smaller change first. */
function spliced(ring, stretch) {
  const opened = startingAt(ring, nearest([ring], stretch.at(-1)));
  const cut = nearest([opened], stretch[0]).index + 1;
  const ways = [[...stretch, ...opened.slice(1, cut)], [...stretch, ...opened.slice(cut).reverse()]];
  return overlap([ways[0]], [ring]) > overlap([ways[1]], [ring]) ? ways : ways.reverse();
}

/**
 * A meaning is { ring, replaces, otherPart }. `replaces` is the index of the ring that it mends, or null for a new
 * border. What a line draws before it first meets the border and after it last does is overshoot.
 */
function asStretch(line, outlines, snap) {
  for (const [replaces, old] of outlines.entries()) {
    const met = meetings(line, old, snap);
    const [first, last] = [met[0], met.at(-1)];
    const stretch = met.length > 1 ? [first.point, ...line.slice(first.after, last.before), last.point] : [];
    if (lengthOf(stretch) > snap) {
      const [ring, otherPart] = spliced(old, stretch);
      return { ring, replaces, otherPart };
    }
  }
  return null;
}

const asLoop = (ring) => ({ ring, replaces: null });

/** What a freehand line gives when the hand lets go; null if it is not finished. */
export function meaningOfStroke(line, outlines, snap) {
  const loop = loopOf(line);
  if (loop) return asLoop(loop);
  const isLone = outlines.every((ring) => !meetings(line, ring, snap).length);
  const nearlyCloses = distance(line[0], line.at(-1)) < LONE_LOOP_GAP * lengthOf(line);
  return isLone && nearlyCloses ? asLoop(line) : asStretch(line, outlines, snap);
}

/** What the points give when the person says that they are finished: by Finish, or `closed` on the first point. */
export function meaningOfPoints(points, outlines, snap, closed) {
  const stretch = asStretch(points, outlines, snap);
  if (!stretch || (!closed && loopOf(points))) return asLoop(points);
  const old = outlines[stretch.replaces];
  const isOnBorder = (point) => nearest([old], point).gap <= snap;
  if (!closed && isOnBorder(points[0]) && isOnBorder(points.at(-1))) return stretch;
  // Points that go round the lesion are a new border, however often they cross the old one.
  if (overlap([points], [old]) >= MOSTLY_AGREES) return asLoop(points);
  if (!closed) return stretch;
  // Closing a stretch leaps back along the border, or encloses only skin; closing a loop is one more step.
  const steps = edges(points).map(([a, b]) => distance(a, b));
  const isLeap = steps.pop() > LEAP * Math.max(...steps);
  const isOutside = points.every((point) => isOnBorder(point) || !contains([old], point));
  return isOnBorder(points.at(-1)) && (isLeap || (isOutside && !points.every(isOnBorder))) ? stretch : asLoop(points);
}
