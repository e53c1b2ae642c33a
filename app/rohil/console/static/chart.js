// One curve over the episodes, from zero to `top`.
import { shape } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, ABOVE, BELOW] = [240, 132, 40, 6, 8, 20];

export function drawChart(points, episodes, top, format) {
  const x = (episode) => LEFT + ((WIDTH - LEFT - RIGHT) * (episode - 1)) / Math.max(episodes - 1, 1);
  const y = (value) => ABOVE + (HEIGHT - ABOVE - BELOW) * (1 - value / top);
  const chart = shape("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` });
  const label = (text, attributes) => chart.appendChild(shape("text", attributes)).append(text);

  for (const value of [0, top / 2, top]) {
    chart.append(shape("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }));
    label(format(value), { x: LEFT - 6, y: y(value) + 4 });
  }
  label(episodes ? `episode ${episodes}` : "no episode yet", { x: WIDTH - RIGHT, y: HEIGHT - 3 });
  if (points.length) {
    const places = points.map(([episode, value]) => [x(episode), y(value)]);
    const [first, last] = [places[0], places.at(-1)];
    chart.append(
      shape("polygon", { points: [[first[0], y(0)], ...places, [last[0], y(0)]].join(" ") }),
      shape("polyline", { points: places.join(" ") }),
      shape("circle", { cx: last[0], cy: last[1], r: 3.5 }),
    );
  }
  return chart;
}
