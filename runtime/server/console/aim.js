// A click decides only the request that the person aimed at, whatever has come under the pointer since.

/** A finger does not rest on a card first, so a card that has only just appeared ignores it. */
const TOUCH_DELAY = 700;

const aim = { x: NaN, y: NaN, at: /** @type {Element | null} */ (null), isTouch: false };

const takeAim = () => {
  if (!Number.isNaN(aim.x)) aim.at = document.elementFromPoint(aim.x, aim.y)?.closest(".request") ?? null;
};

// A browser also reports a move when the page changes under a pointer that is at rest.
addEventListener("pointermove", ({ clientX, clientY }) => {
  if (clientX === aim.x && clientY === aim.y) return;
  [aim.x, aim.y] = [clientX, clientY];
  takeAim();
});
addEventListener("pointerdown", ({ pointerType }) => (aim.isTouch = pointerType !== "mouse"), { capture: true });

// Scrolling aims too, but only if the person did it.
let wheeledAt = -Infinity;
addEventListener("wheel", ({ timeStamp }) => (wheeledAt = timeStamp), { passive: true });
addEventListener("scroll", ({ timeStamp }) => timeStamp - wheeledAt < 500 && takeAim());

/** Has a card's buttons ignore any click that was not aimed at it. The keyboard has no aim to miss.
 * @type {(card: HTMLElement, missed: () => void) => void} */
const guardAim = (card, missed) => {
  const shownAt = performance.now();
  const check = (/** @type {MouseEvent} */ event) => {
    const isAimed = aim.isTouch ? event.timeStamp - shownAt > TOUCH_DELAY : aim.at === card;
    if (event.detail === 0 || isAimed || !(event.target instanceof Element && event.target.closest("button"))) return;
    event.preventDefault();
    missed();
  };
  card.addEventListener("click", check, { capture: true });
};
