// The keys of the operator's window. A held key is repeated to the server, and the robot stops when that ceases.

const REPEAT_MS = 60;
// Someone who believes that they are typing into a field must not start the arm, or lift its stop.
const TYPING_MS = 1000;
const RECOVER_HOLD_MS = 600;
const HELD = [..."wsadqeljikuoh"];
const ON_EVERY_PAGE = { " ": "pause", enter: "go", c: "recover" };
const ON_LIVE_PAGE = { r: "reset", y: "success", n: "failure", backspace: "discard", g: "gripper" };

export class Keyboard {
  #link;
  #down = new Map();
  #fine = false;
  #steerable = false;
  #present = false;
  #mayBeRequired = false;
  #typedAt = -Infinity;
  #recovery;

  constructor(link) {
    this.#link = link;
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => this.#keyUp(event));
    // The menu swallows the release of a key, though the page keeps the focus.
    for (const name of ["blur", "pagehide", "contextmenu"]) addEventListener(name, () => this.#leave());
    document.addEventListener("visibilitychange", () => document.hidden && this.#leave());
    link.on("lost", () => this.#leave());
    link.on("settings", ({ teleop }) => (this.#mayBeRequired = !["scripted", "none"].includes(teleop)));
    link.on("status", () => this.#report());
    setInterval(() => (this.#down.size || this.#mayBeRequired) && this.#report(), REPEAT_MS);
  }

  setSteerable(steerable) {
    this.#steerable = steerable;
    if (this.#down.size) this.#leave();
  }

  #keyDown(event) {
    const key = event.key?.toLowerCase();
    const typing = event.timeStamp - this.#typedAt < TYPING_MS;
    if (!event.repeat) {
      clearTimeout(this.#recovery);
      if (key?.length === 1) this.#typedAt = event.timeStamp;
    }
    if (key === "escape") return event.repeat || this.#link.press("stop");
    if (event.ctrlKey || event.metaKey || event.altKey) return this.#down.size && this.#leave();
    if (event.target.closest("textarea, input:not([type=range])")) return;
    if (key === "enter" && event.target.closest("button, a, select")) return;
    const press = ON_EVERY_PAGE[key] ?? (this.#steerable && ON_LIVE_PAGE[key]);
    const steers = this.#steerable && HELD.includes(key);
    if (press || steers) event.preventDefault();
    if (event.repeat) return; // After a loss, only a new press steers again.
    this.#fine = event.shiftKey;
    if (steers) this.#down.set(event.code, key);
    this.#report();
    if (typing && (press === "go" || press === "recover")) return;
    if (press === "recover") this.#recovery = setTimeout(() => this.#recover(), RECOVER_HOLD_MS);
    else if (press) this.#link.press(press);
  }

  #recover() {
    this.#typedAt = -Infinity;
    this.#link.press("recover");
  }

  #keyUp(event) {
    clearTimeout(this.#recovery);
    this.#fine = event.shiftKey;
    this.#down.delete(event.code);
    this.#report();
  }

  #report() {
    if (document.hidden || !document.hasFocus()) return this.#present && this.#leave();
    this.#present = true;
    this.#link.send({ keys: { down: [...this.#down.values()].join(""), fine: this.#fine } });
  }

  #leave() {
    clearTimeout(this.#recovery);
    this.#down.clear();
    this.#present = false;
    this.#link.send({ away: true });
  }
}
