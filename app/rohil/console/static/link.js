// The link to the console node. Its events are "settings", "status", "health", "curves", "picture" and "lost".

const SILENCE_MS = 2000;
const RETRY_MS = 1000;
const NEWLINE = 10;

export class Link {
  #events = new EventTarget();
  #socket;
  #watchdog;

  on(name, listener) {
    this.#events.addEventListener(name, (event) => listener(event.detail));
  }

  open() {
    const socket = (this.#socket = new WebSocket(new URL("api/live", location).href.replace(/^http/, "ws")));
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => (typeof data === "string" ? this.#hear(JSON.parse(data)) : this.#see(data));
    socket.onclose = () => {
      this.#emit("lost");
      setTimeout(() => this.open(), RETRY_MS);
    };
  }

  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  press(name) {
    // A stop takes a second way too, since a link can be dead without knowing it.
    if (name === "stop") this.ask("api/stop", {}).catch(() => this.#emit("lost"));
    this.send({ press: name });
  }

  // A GET, or with a body a POST, of JSON. It throws the server's words.
  async ask(path, body) {
    const response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  #hear({ now, ...news }) {
    if (now) this.send({ seen: now });
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#emit("lost"), SILENCE_MS);
    for (const [name, detail] of Object.entries(news)) this.#emit(name, detail);
  }

  #see(buffer) {
    const bytes = new Uint8Array(buffer);
    const end = bytes.indexOf(NEWLINE);
    const header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    this.#emit("picture", { ...header, rgb: bytes.subarray(end + 1) });
  }

  #emit(name, detail) {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
