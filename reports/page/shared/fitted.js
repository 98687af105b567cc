// Charts that are drawn at the width they get, so that their text keeps its size on a phone.

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

class FittedChart extends HTMLElement {
  /** @type {(width: number) => Element} */
  draw = () => this;

  /** Draws once every chart has measured itself, as each measure after a change costs a layout. */
  redraw = () => {
    const width = Math.max(this.clientWidth, 60);
    queueMicrotask(() => {
      const chart = this.draw(width);
      if (chart !== this.firstChild) this.replaceChildren(chart);
    });
  };

  connectedCallback() {
    this.redraw();
    addEventListener("resize", this.redraw);
    darkScheme.addEventListener("change", this.redraw);
  }

  disconnectedCallback() {
    removeEventListener("resize", this.redraw);
    darkScheme.removeEventListener("change", this.redraw);
  }
}

customElements.define("fitted-chart", FittedChart);

/**
 * Draws when it enters the page, when the window or its colours change, and on `redraw`.
 * @param {(width: number) => Element} draw
 */
export function fitted(draw) {
  return Object.assign(new FittedChart(), { draw });
}

/**
 * Sizes and clears a canvas, in CSS pixels. `ink` looks up a variable of style.css.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(document.body);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  return { pen, ink: (/** @type {string} */ name) => style.getPropertyValue(`--${name}`) };
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
