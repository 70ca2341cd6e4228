// The page: each of the job's views, over one socket.
import { attach } from "./view.js";

const views = new Map();
const notice = document.querySelector("p");

function remove(address) {
  views.get(address).remove();
  views.delete(address);
}

async function receive(socket, bytes) {
  const end = bytes.indexOf(10);
  const message = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const rest = bytes.subarray(end + 1);
  const send = (event) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ view: message.view, event }));
  };
  if (message.type === "open") {
    views.set(message.view, attach(document.body, message.name, send));
  } else if (message.type === "close") {
    remove(message.view);
  } else if (message.type === "save") {
    views.get(message.view).save(message.file, rest);
  } else {
    await views.get(message.view).show(rest);
    // A hidden tab has no animation frames, so it stops asking, and costs the job nothing.
    requestAnimationFrame(() => send({ type: "ready" }));
  }
}

/** The last pictures stay until the server is back, as after a break in a tunnel. */
function connect() {
  const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => receive(socket, new Uint8Array(data));
  socket.onopen = () => {
    notice.hidden = true;
    [...views.keys()].forEach(remove);
  };
  socket.onclose = () => {
    notice.hidden = false;
    setTimeout(connect, 2000);
  };
}

connect();
