// The episodes page: a list, a player, and the review of one.
import { element, explainer, percent, setText, shape } from "./dom.js";

const resultOf = (episode) => episode.review.label ?? episode.recorded;
const kindOf = (episode) => (episode.demonstration ? "demonstration" : "practice");
const whoActs = (episode, step) => (!episode.valid[step] ? "interrupted" : episode.operator[step] ? "operator" : "policy");

export function mount(section, link) {
  const find = (selector) => section.querySelector(selector);
  const [slider, relit] = [find("#step"), find("#relit")];
  let episode;
  let playback = null;
  let newestRequest = 0;

  const explained = explainer(find("#episodes-problem"), () => setPlayback(null));

  async function list() {
    const episodes = (await link.ask("api/episodes")).reverse();
    find("tbody").replaceChildren(...episodes.map(row));
    if (!episodes.length) throw new Error("The run has no episodes yet.");
    await open(episodes.some(({ number }) => number === episode?.number) ? episode.number : episodes[0].number);
  }

  function row(summary) {
    const { number, steps, period_s, operator_steps, review } = summary;
    const result = review.excluded ? "excluded" : resultOf(summary);
    const relabelled = !review.excluded && result !== summary.recorded;
    const cells = [kindOf(summary), `${(steps * period_s).toFixed(1)} s`, percent(operator_steps / steps)];
    return element(
      "tr",
      { id: `episode-${number}`, className: result, onclick: explained(() => open(number)) },
      element("th", {}, element("button", {}, number)),
      ...cells.map((text) => element("td", {}, text)),
      element("td", { className: "result" }, relabelled ? `${result}, relabelled` : result),
    );
  }

  async function open(number) {
    setPlayback(null);
    const isAnother = number !== episode?.number;
    episode = await link.ask(`api/episodes/${number}`);
    Object.assign(slider, { max: episode.steps, value: isAnother ? 0 : slider.value });
    const chosen = relit.value;
    relit.replaceChildren(...episode.relit.map((name) => new Option(name, name, false, name === chosen)));
    find("#relit-choice").hidden = !episode.relit.length;
    find("#not-relit").hidden = episode.relit.length > 0;
    const strip = shape("svg", { viewBox: `0 0 ${episode.steps} 1`, preserveAspectRatio: "none" });
    strip.append(...episode.operator.map((_, x) => shape("rect", { x, width: 1, height: 1, class: whoActs(episode, x) })));
    find("#control-strip").replaceChildren(strip);
    setText(find("#episode-title"), `Episode ${number} · ${kindOf(episode)}`);
    find(".player").hidden = false;
    showReview();
    await showStep();
  }

  function showReview() {
    find(".selected")?.classList.remove("selected");
    const fresh = row(episode);
    fresh.classList.add("selected");
    find(`#${fresh.id}`).replaceWith(fresh);
    for (const label of ["success", "failure"]) find(`#label-${label}`).ariaPressed = resultOf(episode) === label;
    find("#exclude").ariaPressed = episode.review.excluded;
  }

  async function showStep() {
    const [request, step] = [++newestRequest, slider.valueAsNumber];
    const films = await link.ask(`api/episodes/${episode.number}/${step}?relit=${encodeURIComponent(relit.value)}`);
    const rows = await Promise.all(Object.entries(films).map(filmRow));
    if (request !== newestRequest) return;
    find("#films").replaceChildren(...rows);
    const who = step < episode.steps ? whoActs(episode, step) : "the end";
    setText(find("#moment"), `step ${step} of ${episode.steps} · ${who} · ${episode.force_n[step]} N`);
  }

  async function filmRow([camera, sources]) {
    const figures = sources.map(async (src, light) => {
      const caption = light ? `light ${light}` : `${camera}, recorded`;
      const image = element("img", { src, alt: caption });
      await image.decode();
      return element("figure", {}, image, element("figcaption", {}, caption));
    });
    return element("div", { className: "film" }, ...(await Promise.all(figures)));
  }

  function setPlayback(token) {
    playback = token;
    setText(find("#play"), token ? "Freeze" : "Play");
  }

  async function play() {
    if (playback) return setPlayback(null);
    const own = Symbol();
    setPlayback(own);
    if (slider.valueAsNumber === episode.steps) slider.value = 0;
    while (playback === own && !section.hidden && slider.valueAsNumber < episode.steps) {
      slider.stepUp();
      await Promise.all([showStep(), new Promise((done) => setTimeout(done, 1000 * episode.period_s))]);
    }
    if (playback === own) setPlayback(null);
  }

  async function review(change) {
    const reviewed = episode;
    Object.assign(reviewed, await link.ask(`api/episodes/${reviewed.number}`, { ...reviewed.review, ...change }));
    showReview();
  }

  section.addEventListener("shown", explained(list));
  for (const input of [slider, relit]) input.addEventListener("input", explained(showStep));
  find("#play").addEventListener("click", explained(play));
  find("#exclude").addEventListener("click", explained(() => review({ excluded: !episode.review.excluded })));
  for (const label of ["success", "failure"]) {
    const relabel = () => review({ label: label === episode.recorded ? null : label });
    find(`#label-${label}`).addEventListener("click", explained(relabel));
  }
}
