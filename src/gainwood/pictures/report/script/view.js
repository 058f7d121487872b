// The drawing's size. It fits its frame while it can be read or until the reader zooms. Then the frame scrolls.

export const READABLE_ZOOM = 0.7;
const LEAST_ZOOM = 0.55; // unless the reader asks for less
const MOST_ZOOM = 2.5;
const DRAG = 4; // pixels, before a press becomes a drag

export class View {
  constructor(frame, canvas) {
    Object.assign(this, { frame, canvas, chosenZoom: null, box: { width: 1, height: 1 } });
    let lastWidth = 0;
    new ResizeObserver(() => {
      if (frame.clientWidth !== lastWidth) requestAnimationFrame(() => this.show());
      lastWidth = frame.clientWidth;
    }).observe(frame);
    frame.addEventListener("pointerdown", (event) => this.drag(event));
    // The plain wheel scrolls the page. A pinch on a touchpad arrives with ctrlKey set.
    frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 300));
    }, { passive: false });
  }

  get fitting() {
    return Math.min(1.1, (this.frame.clientWidth || this.box.width) / this.box.width);
  }

  get zoom() {
    return this.chosenZoom === "fit" ? this.fitting : (this.chosenZoom ?? Math.max(LEAST_ZOOM, this.fitting));
  }

  show(box = this.box) {
    this.box = box;
    this.canvas.setAttribute("viewBox", `${box.x} ${box.y} ${box.width} ${box.height}`);
    this.canvas.style.setProperty("--full-width", `${box.width}px`);
    this.canvas.setAttribute("width", Math.floor(box.width * this.zoom));
    this.canvas.setAttribute("height", Math.ceil(box.height * this.zoom));
  }

  // "fit" shows it all, however small.
  zoomTo(zoom) {
    const middle = (this.frame.scrollLeft + this.frame.clientWidth / 2) / this.frame.scrollWidth;
    this.chosenZoom = zoom;
    this.show();
    this.frame.scrollLeft = middle * this.frame.scrollWidth - this.frame.clientWidth / 2;
  }

  centreOn(node) {
    this.frame.scrollLeft = (node.x - this.box.x) * this.zoom - this.frame.clientWidth / 2;
  }

  zoomBy(factor) {
    this.zoomTo(Math.min(MOST_ZOOM, Math.max(this.fitting / 2, this.zoom * factor)));
  }

  drag(down) {
    if (down.button !== 0 || down.pointerType !== "mouse") return;
    const start = this.frame.scrollLeft;
    const dragging = new AbortController();
    const options = { signal: dragging.signal };
    window.addEventListener("pointermove", (move) => {
      // Capturing the pointer keeps a drag from ending as a click on a node.
      if (Math.abs(move.clientX - down.clientX) > DRAG) this.frame.setPointerCapture(down.pointerId);
      if (this.frame.hasPointerCapture(down.pointerId)) this.frame.scrollLeft = start + down.clientX - move.clientX;
    }, options);
    for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, () => dragging.abort(), options);
  }
}
