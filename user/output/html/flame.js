// SPDX-License-Identifier: MIT
// Zooms the flame graph to the frame that is clicked. The graph is complete without it.
'use strict';

const boxes = Array.from(document.querySelectorAll('.frame'), element => ({
	element,
	start: Number(element.getAttribute('data-start')),
	bytes: Number(element.getAttribute('data-bytes')),
}));

/** @param {{start: number, bytes: number}} focus */
function zoom(focus) {
	for (const box of boxes) {
		const left = Math.max(box.start - focus.start, 0);
		const right = Math.min(box.start + box.bytes - focus.start, focus.bytes);
		const width = Math.max(right - left, 0);

		box.element.setAttribute('x', `${100 * left / focus.bytes}%`);
		box.element.setAttribute('width', `${100 * width / focus.bytes}%`);
	}
}

for (const box of boxes)
	box.element.addEventListener('click', () => zoom(box));
