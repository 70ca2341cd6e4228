// The page: each of the job's views, over one socket.
import { attach } from "./view.js";

const views = new Map();
const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
socket.binaryType = "arraybuffer";

socket.onmessage = async ({ data }) => {
  const bytes = new Uint8Array(data);
  const end = bytes.indexOf(10);
  const message = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const rest = bytes.subarray(end + 1);
  const send = (event) => socket.send(JSON.stringify({ view: message.view, event }));
  const view = views.get(message.view);
  if (message.type === "open") {
    views.set(message.view, attach(document.body, message.name, send));
  } else if (message.type === "close") {
    view.remove();
    views.delete(message.view);
  } else if (message.type === "save") {
    view.save(message.file, rest);
  } else {
    await view.show(rest);
    // A hidden tab has no animation frames, so it stops asking, and costs the job nothing.
    requestAnimationFrame(() => send({ type: "ready" }));
  }
};

socket.onclose = () => {
  document.querySelector("p").hidden = false;
};
