// The drawing's size and place in its frame. It fits while it can be read, and otherwise the frame pans.

export const READABLE_ZOOM = 0.85;
const MOST_FITTED_ZOOM = 1.1;
const MOST_ZOOM = 2.5;
const DRAG = 4; // pixels, before a press becomes a drag

export class View {
  constructor(frame, canvas) {
    Object.assign(this, { frame, canvas, chosenZoom: null, box: { x: 0, y: 0, width: 1, height: 1 } });
    let lastWidth = 0;
    new ResizeObserver(() => {
      if (frame.offsetWidth !== lastWidth) requestAnimationFrame(() => this.show());
      lastWidth = frame.offsetWidth;
    }).observe(frame);
    frame.addEventListener("pointerdown", (event) => this.drag(event));
    // The plain wheel scrolls. A pinch on a touchpad arrives with ctrlKey set.
    frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 300), { x: event.clientX, y: event.clientY });
    }, { passive: false });
  }

  // The zoom at which it all shows. It leaves room for a scroll bar, so that one cannot change it.
  get fitting() {
    const { offsetWidth, offsetHeight } = this.frame;
    if (!offsetWidth) return 1;
    return Math.min(MOST_FITTED_ZOOM, (offsetWidth - 16) / this.box.width, (offsetHeight - 16) / this.box.height);
  }

  get zoom() {
    return this.chosenZoom ?? Math.max(READABLE_ZOOM, this.fitting);
  }

  show(box = this.box) {
    this.box = box;
    this.canvas.setAttribute("viewBox", `${box.x} ${box.y} ${box.width} ${box.height}`);
    this.canvas.style.setProperty("--full-width", `${box.width}px`);
    this.canvas.setAttribute("width", box.width * this.zoom);
    this.canvas.setAttribute("height", box.height * this.zoom);
  }

  get centre() {
    const { left, top } = this.frame.getBoundingClientRect();
    return { x: left + this.frame.clientWidth / 2, y: top + this.frame.clientHeight / 2 };
  }

  // Where a point of the drawing is on the screen.
  onScreen(point) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: left + (point.x - this.box.x) * this.zoom, y: top + (point.y - this.box.y) * this.zoom };
  }

  isInFrame({ x, y }) {
    const { left, right, top, bottom } = this.frame.getBoundingClientRect();
    return left <= x && x <= right && top <= y && y <= bottom;
  }

  // Pans a point of the drawing to a place on the screen.
  bring(point, place = this.centre) {
    const now = this.onScreen(point);
    this.frame.scrollBy(now.x - place.x, now.y - place.y);
  }

  // What is at that place on the screen stays there.
  zoomTo(zoom, place = this.centre) {
    const corner = this.onScreen(this.box);
    const point = { x: this.box.x + (place.x - corner.x) / this.zoom, y: this.box.y + (place.y - corner.y) / this.zoom };
    this.chosenZoom = zoom;
    this.show();
    this.bring(point, place);
  }

  zoomBy(factor, place) {
    this.zoomTo(Math.min(MOST_ZOOM, Math.max(this.fitting / 2, this.zoom * factor)), place);
  }

  makeReadable() {
    if (this.zoom < READABLE_ZOOM) this.chosenZoom = null;
  }

  drag(down) {
    if (down.button !== 0 || down.pointerType !== "mouse" || (down.target === this.frame && this.isOnScrollBar(down))) return;
    const { scrollLeft, scrollTop } = this.frame;
    const dragging = new AbortController();
    const options = { signal: dragging.signal };
    window.addEventListener("pointermove", (move) => {
      const across = move.clientX - down.clientX;
      const along = move.clientY - down.clientY;
      // Capturing the pointer keeps a drag from ending as a click on a node.
      if (Math.hypot(across, along) > DRAG) this.frame.setPointerCapture(down.pointerId);
      if (this.frame.hasPointerCapture(down.pointerId)) this.frame.scrollTo(scrollLeft - across, scrollTop - along);
    }, options);
    for (const end of ["pointerup", "pointercancel"]) window.addEventListener(end, () => dragging.abort(), options);
  }

  isOnScrollBar({ offsetX, offsetY }) {
    return offsetX > this.frame.clientWidth || offsetY > this.frame.clientHeight;
  }
}
