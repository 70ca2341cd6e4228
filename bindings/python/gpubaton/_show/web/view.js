// One view, in a notebook or on the page. The viewer draws all of it, and this passes on the events.

/** Puts a view into `parent`. `send` takes an event for the viewer. */
export function attach(parent, name, send) {
  const [figure, caption, box] = ["figure", "figcaption", "div"].map((tag) => document.createElement(tag));
  const canvas = document.createElement("canvas");
  caption.textContent = name;
  figure.style.cssText = "display: inline-block; margin: 8px; font: 15px sans-serif";
  caption.style.cssText = "margin-bottom: 4px; overflow-wrap: anywhere";
  box.style.cssText = "width: 800px; height: 644px; resize: both; overflow: hidden; background: #181818";
  canvas.style.cssText = "display: block; touch-action: none";
  canvas.tabIndex = 0;
  box.append(canvas);
  figure.append(caption, box);
  parent.append(figure);

  const pointer = (type) => (event) => {
    if (type === "press") canvas.setPointerCapture(event.pointerId);
    const other = event.shiftKey || event.buttons > 1;
    send({ type, x: event.offsetX, y: event.offsetY, other });
  };
  canvas.onpointerdown = pointer("press");
  canvas.onpointermove = pointer("move");
  canvas.onpointerup = canvas.onpointercancel = pointer("release");
  canvas.onpointerleave = () => send({ type: "leave" });
  canvas.oncontextmenu = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    const steps = -event.deltaY / (event.deltaMode ? 3 : 100);
    send({ type: "wheel", x: event.offsetX, y: event.offsetY, steps });
  };
  const observer = new ResizeObserver(() => {
    if (box.clientWidth) send({ type: "resize", width: box.clientWidth, height: box.clientHeight });
  });
  observer.observe(box);

  let drawn = Promise.resolve();
  return {
    /** Pictures are decoded side by side, and drawn in their order. */
    show(bytes) {
      const decoded = createImageBitmap(new Blob([bytes]));
      drawn = drawn.then(() => decoded).then((picture) => {
        [canvas.width, canvas.height] = [picture.width, picture.height];
        canvas.getContext("2d").drawImage(picture, 0, 0);
        picture.close();
      }, console.error);
      return drawn;
    },
    save(file, bytes) {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
      link.download = file;
      link.click();
      URL.revokeObjectURL(link.href);
    },
    remove() {
      observer.disconnect();
      figure.remove();
    },
  };
}

/** What anywidget calls. */
export default {
  render({ model, el }) {
    const view = attach(el, model.get("name"), (event) => model.send(event));
    const show = () => model.get("picture").byteLength && view.show(model.get("picture"));
    model.on("change:picture", show);
    model.on("msg:custom", (message, buffers) => view.save(message.file, buffers[0]));
    show();
    return view.remove;
  },
};
