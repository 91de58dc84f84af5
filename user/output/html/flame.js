// SPDX-License-Identifier: MIT
// Zoom, search and keys for the flame graph, which is complete without them.
'use strict';

const boxes = Array.from(document.querySelectorAll('.frame'), element => {
	const title = element.querySelector('title')?.textContent ?? '';

	return {
		element,
		title,
		name: title.slice(0, title.lastIndexOf(': ')),
		y: Number(element.getAttribute('y')),
		start: Number(element.getAttribute('data-start')),
		bytes: Number(element.getAttribute('data-bytes')),
	};
});
/** @typedef {typeof boxes[0]} Box */

const searchField = /** @type {HTMLInputElement} */ (document.getElementById('search'));
const statusLine = /** @type {HTMLElement} */ (document.getElementById('status'));
const keyHelp = statusLine.textContent;
let chosen = boxes[0];
let zoomed = boxes[0];

/** @param {Box} box @param {Box} other */
function overlap(box, other) {
	return box.start < other.start + other.bytes && other.start < box.start + box.bytes;
}

/** @param {Box} focus */
function zoom(focus) {
	zoomed = focus;
	for (const box of boxes) {
		const left = Math.max(box.start - focus.start, 0);
		const right = Math.min(box.start + box.bytes - focus.start, focus.bytes);
		const width = Math.max(right - left, 0);

		box.element.setAttribute('x', `${100 * left / focus.bytes}%`);
		box.element.setAttribute('width', `${100 * width / focus.bytes}%`);
	}
}

/** @param {Box | undefined} box */
function choose(box) {
	if (!box)
		return;
	chosen.element.classList.remove('chosen');
	chosen = box;
	box.element.classList.add('chosen');
	if (!overlap(box, zoomed))
		zoom(box);
	box.element.scrollIntoView({block: 'nearest'});
	statusLine.textContent = box.title;
}

/** @param {number} bytes */
function sizeText(bytes) {
	const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
	const unit = ['B', 'KiB', 'MiB', 'GiB', 'TiB'][power];

	return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${unit}`;
}

// A frame comes before those that it calls, and a match below a match adds nothing.
function search() {
	const wanted = searchField.value.toLowerCase();
	let bytes = 0, end = 0, estimated = false;

	for (const box of boxes) {
		const matches = wanted !== '' && box !== boxes[0] &&
			box.name.toLowerCase().includes(wanted);

		box.element.classList.toggle('match', matches);
		if (matches && box.start >= end) {
			bytes += box.bytes;
			end = box.start + box.bytes;
			estimated = estimated || box.title.startsWith(': ~', box.name.length);
		}
	}
	const share = (100 * bytes / boxes[0].bytes).toFixed(1);

	statusLine.textContent = wanted === '' ? keyHelp : bytes === 0 ? 'Nothing matches.' :
		`Matched: ${estimated ? '~' : ''}${sizeText(bytes)}, ${share}%`;
}

function reset() {
	searchField.value = '';
	searchField.blur();
	choose(boxes[0]);
	zoom(boxes[0]);
	search();
}

/** @param {(box: Box) => boolean} fits @param {(box: Box) => number} rank */
function move(fits, rank) {
	choose(boxes.filter(fits).sort((a, b) => rank(b) - rank(a))[0]);
}

/** @param {number} direction */
function moveAlong(direction) {
	move(box => box.y === chosen.y && direction * (box.start - chosen.start) > 0,
		box => -direction * box.start);
}

/** @type {Record<string, () => void>} */
const actions = {
	ArrowUp: () => move(box => box.y < chosen.y && overlap(box, chosen), box => box.y),
	ArrowDown: () => move(box => box.y > chosen.y && overlap(box, chosen), box => box.bytes),
	ArrowLeft: () => moveAlong(-1),
	ArrowRight: () => moveAlong(1),
	Enter: () => zoom(chosen),
	Escape: reset,
	'/': () => searchField.focus(),
};

/** @param {KeyboardEvent} event */
function onKey(event) {
	const typing = event.target === searchField, plain = !event.altKey && !event.ctrlKey;

	if (typing && event.key === 'Enter')
		searchField.blur();
	else if (event.key in actions && plain && (!typing || event.key === 'Escape'))
		actions[event.key]();
	else
		return;
	event.preventDefault();
}

if (boxes.length) {
	for (const box of boxes)
		box.element.addEventListener('click', () => {
			choose(box);
			zoom(box);
		});
	searchField.addEventListener('input', search);
	document.addEventListener('keydown', onKey);
}
