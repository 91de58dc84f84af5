// SPDX-License-Identifier: MIT
// What the other scripts share. Names only ever become text nodes.
/* exported make, sum, byId, sizeText */
'use strict';

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [text]
 */
function make(tag, text = '') {
	const element = document.createElement(tag);
	element.textContent = text;
	return element;
}

/** @param {number[]} numbers */
const sum = numbers => numbers.reduce((a, b) => a + b, 0);

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * As the program writes sizes: "512 B", "2.1 GiB", "-256 MiB".
 * @param {number} bytes
 */
function sizeText(bytes) {
	const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
	let unit = 0, amount = Math.abs(bytes);

	for (; amount >= 1023.5 && unit < units.length - 1; unit++)
		amount /= 1024;
	const digits = amount.toFixed(unit && amount < 99.95 ? 1 : 0);
	return `${bytes < 0 ? '-' : ''}${digits} ${units[unit]}`;
}
